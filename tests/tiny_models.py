"""Real architectures, tiny and with random weights, saved as model folders."""

import shutil

import torch
import transformers as hf
from tokenizers import Tokenizer, models, pre_tokenizers

SIZE = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4}
VISION = SIZE | {"image_size": 32, "patch_size": 8, "initializer_range": 0.3}
WORDS = "yes no Yes No 1 2 3 red Red is it what how many color or . ?".split()  # noqa: SIM905
TEMPLATE = (
    "User:{% for part in messages[0].content %}{{ part.text if part.type == 'text' else '<image>' }}"
    "{% endfor %}<end_of_utterance>Assistant:"
)


def blip(folder, always=None, blind=False):
    """Its answers depend on image and question, unless it `always` says one word."""
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *([always] if always else WORDS)]
    tokens = {"bos_token_id": 2, "sep_token_id": 3, "eos_token_id": 3, "pad_token_id": 0}
    text = SIZE | tokens | {"vocab_size": len(words), "initializer_range": 0.3}
    torch.manual_seed(0)
    model = hf.BlipForQuestionAnswering(
        hf.BlipConfig(text_config=text, vision_config=VISION, initializer_range=0.3)
    )
    bias = model.text_decoder.cls.predictions.bias.data
    bias[:] = torch.randn(len(words)) / 10
    # Otherwise its answers are guessed, and end early, often enough to test both.
    bias[[5] if always else [3, 5, 6]] += 100 if always else 2
    for layer in model.text_encoder.encoder.layer if blind else []:
        layer.crossattention.self.value.weight.data.zero_()
    model.save_pretrained(folder)
    tokenizer = hf.BertTokenizer(
        vocab={word: index for index, word in enumerate(words)}, model_max_length=512
    )
    images = hf.BlipImageProcessor(size={"height": 32, "width": 32})
    hf.BlipProcessor(images, tokenizer).save_pretrained(folder)
    return str(folder)


def smolvlm(folder):
    tokenizer, llama = _llama()
    config = hf.Idefics3Config(text_config=llama, vision_config=VISION, scale_factor=2, image_token_id=1)
    images = hf.Idefics3ImageProcessor(size={"longest_edge": 64}, max_image_size={"longest_edge": 32})
    processor = hf.Idefics3Processor(images, tokenizer, image_seq_len=4, chat_template=TEMPLATE)
    return _save(folder, hf.Idefics3ForConditionalGeneration, config, processor)


def smolvlm2(folder):
    """Like the published one, it names a processor that needs torchvision."""
    tokenizer, llama = _llama()
    config = hf.SmolVLMConfig(text_config=llama, vision_config=VISION, scale_factor=2, image_token_id=1)
    images = hf.SmolVLMImageProcessorPil(size={"longest_edge": 64}, max_image_size={"longest_edge": 32})
    images.save_pretrained(folder)
    (folder / "processor_config.json").write_text('{"processor_class": "SmolVLMProcessor"}')
    return _save(folder, hf.SmolVLMForConditionalGeneration, config, tokenizer)


def llava(folder, template=TEMPLATE):
    """A family that has no tuned path."""
    tokenizer, llama = _llama()
    vision = VISION | {"model_type": "clip_vision_model"}
    config = hf.LlavaConfig(text_config=llama, vision_config=vision, image_token_index=1)
    processor = hf.LlavaProcessor(
        hf.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32),
        tokenizer,
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=template,
    )
    return _save(folder, hf.LlavaForConditionalGeneration, config, processor)


def blip2(folder):
    """Another, whose processor adds the image's tokens itself."""
    tokenizer, llama = _llama()
    config = hf.Blip2Config(
        text_config=llama,
        vision_config=VISION,
        qformer_config=SIZE | {"initializer_range": 0.3},
        num_query_tokens=4,
        image_token_index=1,
        initializer_range=0.3,
    )
    processor = hf.Blip2Processor(hf.BlipImageProcessor(size={"height": 32, "width": 32}), tokenizer, 4)
    return _save(folder, hf.Blip2ForConditionalGeneration, config, processor)


def siglip(folder):
    tokenizer, llama = _llama()
    text = SIZE | {"vocab_size": llama["vocab_size"], "bos_token_id": 0, "eos_token_id": 0}
    torch.manual_seed(0)
    model = hf.SiglipModel(hf.SiglipConfig(text_config=text, vision_config=VISION))
    model.logit_scale.data.fill_(3)
    model.save_pretrained(folder)
    hf.SiglipProcessor(hf.SiglipImageProcessor(size={"height": 32, "width": 32}), tokenizer).save_pretrained(
        folder
    )
    return str(folder)


def _llama():
    special = ["<end_of_utterance>", "<image>", "<fake_token_around_image>", "<global-img>", "<pad>"]
    words = [*special, "<unk>", *WORDS]
    tokens = Tokenizer(models.WordLevel({word: index for index, word in enumerate(words)}, "<unk>"))
    tokens.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=tokens, pad_token="<pad>")
    tokenizer.add_tokens(special, special_tokens=True)
    ids = {"bos_token_id": None, "eos_token_id": 0, "pad_token_id": 4}
    llama = {"model_type": "llama", "vocab_size": len(words), "num_key_value_heads": 2}
    return tokenizer, SIZE | ids | llama | {"initializer_range": 0.3}


def _save(folder, architecture, config, processor):
    torch.manual_seed(0)
    model = architecture(config)
    model.generation_config.eos_token_id = 0
    # As with BLIP: the end, and the words that are guessed, come up often.
    model.get_output_embeddings().weight.data[
        [0, *(6 + WORDS.index(word) for word in ("Yes", "No", "."))]
    ] *= 4
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


def as_downloaded(folder, name, cache, commit="1" * 40):
    """Puts a model into a hub cache, as the latest revision of that name."""
    repository = cache / f"models--{name.replace('/', '--')}"
    shutil.copytree(folder, repository / "snapshots" / commit)
    (repository / "refs").mkdir(exist_ok=True)
    (repository / "refs/main").write_text(commit)
