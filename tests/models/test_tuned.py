"""The tuned paths give what stock transformers gives."""

import random

import pytest
import torch
import transformers
from PIL import Image

from stumper._ops.demo.photos import sample_photos
from stumper_backend.models import decoding, pretrained
from stumper_backend.models.blip import Blip
from stumper_backend.models.layers import Dense, HalfDense, fastest_dense
from stumper_backend.models.plain import Plain
from stumper_backend.models.prompts import Prompter
from stumper_backend.models.smolvlm import SmolVlm
from tests.helpers import load, picture
from tests.models.asking import alone, assert_same, primed, together
from tests.tiny_models import WORDS

CPU = torch.device("cpu")
TINY = pytest.mark.parametrize(("name", "family"), [("tiny_blip", Blip), ("tiny_smolvlm", SmolVlm)])


def made_up_questions(count):
    chance = random.Random(0)
    starts = ["is it", "how many", "what color", "red or", "what"]
    return [
        " ".join([chance.choice(starts), *chance.choices(WORDS, k=chance.randrange(9))]) for _ in range(count)
    ]


@pytest.mark.parametrize("count", [12, pytest.param(None, marks=pytest.mark.long, id="all")])
@pytest.mark.release
def test_blip_gives_the_reference_answers_alone_and_in_batches(loaded, blip, reference, count):
    model, photos = loaded(blip).model, reference / "photos"
    rows = load(photos / "questions.json")["questions"][:count]
    plain = {row["question_id"]: row["answer"] for row in load(photos / "blip_plain_answers.json")}
    plain = {row["question_id"]: plain[row["question_id"]] for row in rows}
    files = {row["image_id"]: photos / f"images/{row['image_id']:012}.jpg" for row in rows}
    images = {number: primed(model, Image.open(path).convert("RGB")) for number, path in files.items()}
    for size in (1, 3, 8, len(rows)):
        random.Random(size).shuffle(rows)
        found = {}
        for batch in (rows[start : start + size] for start in range(0, len(rows), size)):
            answers = together(model, [images[r["image_id"]] for r in batch], [r["question"] for r in batch])
            found |= {row["question_id"]: answer.text for row, answer in zip(batch, answers, strict=True)}
        assert found == plain


@pytest.mark.release
def test_smolvlm_gives_what_stock_generate_gives(loaded, smolvlm):
    photo, questions = Image.open(sample_photos()[0]), ["Is she smiling?", "What is the model behind her?"]
    processor = transformers.AutoProcessor.from_pretrained(smolvlm, do_image_splitting=False)
    network = transformers.AutoModelForImageTextToText.from_pretrained(smolvlm, dtype=torch.float32)
    expected = []
    for question in questions:
        content = [{"type": "image"}, {"type": "text", "text": f"{question}\nGive a very brief answer."}]
        prompt = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        assert Prompter(processor).prompt(question) == prompt
        inputs = processor(images=photo, text=prompt, return_tensors="pt")
        tokens = network.generate(**inputs, max_new_tokens=20)[0, inputs.input_ids.shape[1] :]
        expected.append(processor.decode(tokens, skip_special_tokens=True).strip().removesuffix(".").lower())
    model = loaded(smolvlm).model
    assert isinstance(model, SmolVlm)
    assert [each.text for each in together(model, [primed(model, photo)] * 2, questions)] == expected
    assert expected[0] == "yes"


@TINY
def test_guesses_and_padding_change_nothing(request, monkeypatch, name, family):
    network, processor = pretrained.stock(request.getfixturevalue(name), CPU)
    tuned, questions = family(network, processor, max_tokens=6), made_up_questions(60)
    photos = [picture(number % 4) for number in range(len(questions))]
    expected = alone(Plain(network, processor, max_tokens=6), photos, questions)
    four = [primed(tuned, photo) for photo in photos[:4]]
    images, followed = four * 15, []

    def follow(self, generated, tree, after, stock=decoding.Decoder._follow):
        if tree.children:
            followed.append((tree.tip, after[tree.tip][0]) in tree.children)
        return stock(self, generated, tree, after)

    monkeypatch.setattr(decoding.Decoder, "_follow", follow)
    for size in (1, 2, 3, 20):
        parts = [slice(start, start + size) for start in range(0, len(questions), size)]
        assert_same(
            [one for part in parts for one in together(tuned, images[part], questions[part])], expected
        )
    assert set(followed) == {True, False}
    assert len({len(each.text.split()) for each in expected}) > 2


@TINY
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_runs_and_every_tensor_follows_the_models_device(
    request, monkeypatch, name, family, dtype
):
    """As near to a GPU as a CPU gets: a tensor made without naming the device lands on another, and fails."""
    folder, questions = request.getfixturevalue(name), made_up_questions(3)
    monkeypatch.setattr(pretrained, "precision", lambda device, stored: dtype)
    model = family(*pretrained.stock(folder, CPU))
    images = [primed(model, picture(number)) for number in range(3)]
    assert images[0].dtype == dtype
    expected = together(model, images, questions)
    with torch.device("meta"):
        assert together(model, images, questions) == expected
    assert all(0 < each.score <= 1 for each in expected)


@pytest.mark.parametrize("outputs", [5, 32, 70])
@pytest.mark.parametrize("rows", [1, 2, 9])
@pytest.mark.parametrize("bias", [True, False])
@torch.no_grad()
def test_dense_is_the_linear_layers_side_by_side(outputs, rows, bias):
    torch.manual_seed(0)
    linears, inputs = [torch.nn.Linear(7, outputs, bias) for _ in range(2)], torch.randn(rows, 7)
    torch.testing.assert_close(Dense(*linears)(inputs), torch.cat([each(inputs) for each in linears], 1))


@pytest.mark.skipif("fbgemm" not in torch.backends.quantized.supported_engines, reason="needs FBGEMM")
@pytest.mark.parametrize("bias", [True, False])
@torch.no_grad()
def test_weights_are_halved_only_when_no_digit_is_lost(monkeypatch, bias):
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(7, 5, bias).bfloat16().float(), torch.randn(9, 7)
    # Unscaled, float16 would make it zero.
    linear.weight[0, 0] = 3 * 2.0**-40
    halved = fastest_dense(linear)
    assert isinstance(halved, HalfDense)
    assert torch.equal(halved(torch.eye(7)), linear(torch.eye(7)))
    torch.testing.assert_close(halved(inputs, torch.relu), linear(inputs).relu())
    with monkeypatch.context() as on_arm:
        on_arm.setattr(type(torch.backends.quantized), "supported_engines", ["qnnpack"])
        assert isinstance(fastest_dense(linear), Dense)
    for unfit in (2.0**-60, 0.1):
        linear.weight[0, 0] = unfit
        assert isinstance(fastest_dense(linear), Dense)


def test_openings_read_with_the_image_change_nothing(monkeypatch, tiny_smolvlm):
    monkeypatch.setattr("stumper_backend.models.smolvlm.OPENINGS", ["what color is", "what is", "is it"])
    network, processor = pretrained.stock(tiny_smolvlm, CPU)
    network.bfloat16().float()
    questions = ["what color is it ?", "what is red ?", "what ?", "is it", "red ?", "color is it ?"]
    tuned, photos = SmolVlm(network, processor, 12), [picture(number) for number in range(len(questions))]
    images = [primed(tuned, photo) for photo in photos]
    assert tuned._start(images, questions)[1].visible.sum(1).diff().tolist() == [-1, -1, 1, -2, 0]
    expected = alone(Plain(network, processor, 12), photos, questions)
    assert_same(alone(tuned, images, questions), expected)
    assert_same(together(tuned, images, questions), expected)


@pytest.mark.parametrize("name", ["blip", "smolvlm"])
def test_a_question_cannot_hold_control_tokens(request, name):
    processor = transformers.AutoProcessor.from_pretrained(request.getfixturevalue(name))
    tokenizer, prompter = processor.tokenizer, Prompter(processor, trained_on_bare_questions=name == "blip")
    control = set(tokenizer.added_tokens_decoder) - {tokenizer.unk_token_id}

    def controls_in(question):
        return [token for token in tokenizer.encode(prompter.prompt(question)) if token in control]

    assert controls_in("".join(tokenizer.convert_ids_to_tokens(sorted(control)))) == controls_in("What?")


@pytest.mark.release
@pytest.mark.long
def test_smolvlm_gives_plain_answers_to_the_reference_questions(loaded, smolvlm, reference):
    model, rows = loaded(smolvlm).model, load(reference / "photos/questions.json")["questions"]
    files = {row["image_id"]: reference / f"photos/images/{row['image_id']:012}.jpg" for row in rows}
    photos = {number: Image.open(path).convert("RGB") for number, path in files.items()}
    by_number = {number: primed(model, photo) for number, photo in photos.items()}
    images, questions = [by_number[row["image_id"]] for row in rows], [row["question"] for row in rows]
    plain = Plain(*pretrained.stock(smolvlm, CPU))
    expected = alone(plain, [photos[row["image_id"]] for row in rows], questions)
    assert_same(alone(model, images, questions), expected)
    assert_same(together(model, images, questions), expected)
