BLIP = "Salesforce/blip-vqa-base"
SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
DEFAULT_POOL = (BLIP, SMOLVLM)
SIGLIP = "google/siglip-base-patch16-224"
FLAN_T5 = "google/flan-t5-base"
WHISPER = "openai/whisper-base"
JOINT = SMOLVLM
