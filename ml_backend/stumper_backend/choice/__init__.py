"""Multiple-choice models over frames, subtitles and audio, run with every subset of them masked."""
