BLIP = "Salesforce/blip-vqa-base"
SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
DEFAULT_POOL = (BLIP, SMOLVLM)
