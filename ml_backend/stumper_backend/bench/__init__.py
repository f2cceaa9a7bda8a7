"""`stumper bench live`. With random weights it needs only torch and transformers."""
