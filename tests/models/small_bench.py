"""Runs the CLI with the benchmark's architectures cut down to one narrow layer."""

from stumper._cli.app import main
from stumper_backend.bench import random_weights

real = random_weights.config_of


def small(family):
    config = real(family)
    for part in (config.text_config, config.vision_config):
        part.num_hidden_layers, part.intermediate_size = 1, 32
    config.vision_config.image_size, config.text_config.vocab_size = 64, 200
    config.text_config.bos_token_id = 3
    return config


random_weights.config_of = small
if __name__ == "__main__":
    main()
