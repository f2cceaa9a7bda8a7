"""The networks behind the masked models."""

import subprocess

import numpy as np
import pytest
import torch
import transformers

from stumper import InputError
from stumper._kinds.clips.media.excerpt import Excerpt
from stumper._ops.demo.modality import CLIPS
from stumper_backend.choice.encoders import Listener, Reader, listener, omissions, prefix_tree
from stumper_backend.choice.encoders.key_sentence import key_sentence
from stumper_backend.choice.question import AUDIO_RATE, Question

CPU = torch.device("cpu")


def speech(number):
    """It ends with "Look at box number ..."."""
    return Excerpt({"video": CLIPS / f"clip-{number:02}.mp4"}, 0, None).samples(AUDIO_RATE)


@pytest.fixture(scope="module")
def whisper(small_encoders):
    return Listener(small_encoders["audio"], CPU)


@pytest.mark.parametrize("at_once", [1, 3, 512])
def test_a_tree_of_prompts_scores_as_each_prompt_alone(tiny_smolvlm, monkeypatch, at_once):
    monkeypatch.setattr(prefix_tree, "_TOKENS_AT_ONCE", at_once)
    network = transformers.AutoModelForImageTextToText.from_pretrained(tiny_smolvlm)
    prompts = [(6, 7, 8, 9), (6, 7), (10,), (6, 7, 8, 11, 12), (6, 7)]
    endings = [
        prefix_tree.Ending(prompt, tokens) for prompt in prompts for tokens in [(8,), (8, 9, 13), (14, 6)]
    ]
    scored = prefix_tree.log_probabilities(network, network.get_input_embeddings(), endings)
    for (prompt, tokens), together in zip(endings, scored, strict=True):
        logits = network(torch.tensor([prompt + tokens])).logits[0, len(prompt) - 1 : -1]
        assert torch.allclose(together, logits.log_softmax(-1)[range(len(tokens)), list(tokens)], atol=1e-4)


def test_the_reader_scores_options_in_one_row_as_each_alone(small_encoders):
    """Stored notes and heads of `fusion` rest on these scores."""
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(small_encoders["text"])
    tokenizer, passage = transformers.AutoTokenizer.from_pretrained(small_encoders["text"]), "I had soup."
    questions = [
        Question("What did I have for lunch?", ["a large pizza", "soup"]),
        Question("Who?", ["I", "you"]),
    ]
    readings = Reader(small_encoders["text"], CPU).read(passage, questions)
    for question, reading in zip(questions, readings, strict=True):
        prompt = tokenizer(f"{passage} Question: {question.text} Answer:", return_tensors="pt")
        for option, scores in zip(question.options, reading.scores, strict=True):
            labels = tokenizer(option, return_tensors="pt").input_ids
            mean = -network(**prompt, labels=labels).loss.item()
            assert scores == pytest.approx([mean * labels.shape[1], mean], abs=1e-3)


def test_the_key_sentence_shares_the_questions_rarest_words():
    passages = ["Anna likes the star. Ben likes the circle.", "What is it?\nMary likes the square"]
    assert key_sentence(passages, "What is the shape that Ben likes?") == "Ben likes the circle."
    assert key_sentence(passages, "What is the shape that Mary likes?") == "Mary likes the square"
    assert key_sentence(passages, "What is the background?") is None


def test_long_sound_is_cut_in_pauses_and_none_is_lost():
    audio = np.ones(3600 * AUDIO_RATE, np.float32)
    audio[295 * AUDIO_RATE : 296 * AUDIO_RATE] = 0
    lengths = [len(piece) / AUDIO_RATE for piece in listener._pieces(audio)]
    assert sum(lengths) == pytest.approx(3600, abs=1e-6)
    assert 295 < lengths[0] < 296
    assert 10 < min(lengths) <= max(lengths) <= 310


def test_every_piece_of_long_sound_is_heard(whisper, monkeypatch):
    monkeypatch.setattr(listener, "_PIECE_SECONDS", 8)
    monkeypatch.setattr(listener, "_PAUSE_WITHIN_SECONDS", 1)
    first = np.pad(speech(1), (0, 8 * AUDIO_RATE - len(speech(1))))
    heard = whisper.listen(np.concatenate([first, speech(2)]))
    assert [line.lower().count("lunch") for line in heard.text.splitlines()] == [1, 1]
    assert heard.omitted == []


def test_speech_beyond_the_usual_room_is_heard(small_encoders, monkeypatch):
    monkeypatch.setattr(listener, "_TOKENS_A_SECOND", 0)
    assert "box number" in Listener(small_encoders["audio"], CPU).listen(speech(1)).text.lower()


def test_a_transcript_that_loops_is_told_from_speech():
    assert listener._loops([*range(50), *[1, 2, 3] * 12])
    assert not listener._loops([*range(20)] * 5)


def test_another_language_is_detected_or_set_and_translated(whisper, small_encoders, tmp_path):
    said = (
        "Ich habe heute keine Zeit, weil ich arbeiten muss. "
        "Aber morgen können wir zusammen in die Stadt gehen und etwas essen."
    )
    subprocess.run(["espeak-ng", "-v", "de", "-s", "150", "-w", tmp_path / "said.wav", said], check=True)
    audio = Excerpt({"audio": tmp_path / "said.wav"}, 0, None).samples(AUDIO_RATE)
    heard = whisper.listen(audio)
    assert "no time" in heard.text
    assert heard.omitted == [omissions.TRANSLATED]
    assert Listener(small_encoders["audio"], CPU, "de").listen(audio) == heard
    assert omissions.TRANSLATED not in Listener(small_encoders["audio"], CPU, "en").listen(audio).omitted


def test_silence_is_no_foreign_language(whisper):
    assert whisper.listen(np.zeros(AUDIO_RATE, np.float32)).omitted == []


def test_a_wrong_language_is_refused_before_any_work(small_encoders):
    with pytest.raises(InputError, match=r"knows no language 'ger'; it knows af, am, .* de, "):
        assert Listener(small_encoders["audio"], CPU, "ger").version
