import hashlib

SESSION_KEY = "stumper_link"


def link_digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
