"""The adversarial study: people write questions that stump a model, and others verify them."""
