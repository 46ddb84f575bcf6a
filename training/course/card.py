"""The model card: a README.md that says what the model is, and how to run it without sentsift."""

import json
import re

from sentsift.encoders.options import MINILM, MULTILINGUAL
from sentsift.training.course.report import ModelReport
from sentsift.training.course.wording import remarks, table_header, table_row, what_it_saw
from sentsift.version import VERSION

CARD_FILE = "README.md"

_FRONT_MATTER = "---\npipeline_tag: text-classification\ntags: [onnx, sentsift]\n---"

_WITH_ONNX = """## Run it

In this folder, after `pip install onnxruntime tokenizers`:

```python
import json, numpy, onnxruntime, tokenizers

tokenizer = tokenizers.Tokenizer.from_file("tokenizer.json")
session = onnxruntime.InferenceSession("model.onnx")
labels = json.load(open("labels.json"))
texts = ["A text to label.", "Another one."]
batch = tokenizer.encode_batch(texts)
inputs = {"input_ids": [text.ids for text in batch], "attention_mask": [text.attention_mask for text in batch]}
logits = session.run(None, {name: numpy.array(rows, numpy.int64) for name, rows in inputs.items()})[0]
print([labels[place] for place in logits.argmax(axis=1)])
```

The softmax of a text's logits gives its probabilities. With sentsift, run `sentsift predict . FILE`."""

_WITH_TRANSFORMERS = """With transformers:

```python
from transformers import pipeline

print(pipeline("text-classification", model=".", truncation=True)(["A text to label.", "Another one."]))
```

In `config.json`, `started_from` names the pretrained model that it was made from."""


def model_card(report: ModelReport, is_transformer: bool) -> str:
    table = [table_header(report), ["---"] * len(table_header(report)), *map(table_row, report.scores)]
    labels = json.dumps(report.labels, ensure_ascii=False).replace("`", r"\u0060")
    sections = [
        _FRONT_MATTER,
        "# A text classifier",
        _escaped(
            f"sentsift {VERSION} trained this model ({report.student}), with seed {report.seed}. {what_it_saw(report)}"
        ),
        f"Its labels, in the order of its logits:\n\n```json\n{labels}\n```",
        "## How good it is",
        "\n".join(f"| {' | '.join(row)} |" for row in table),
        _escaped(" ".join(remarks(report))),
        _WITH_ONNX,
    ]
    if is_transformer:
        sections.append(_WITH_TRANSFORMERS)
    return "\n\n".join([*sections, "## Limits", _limits(report, is_transformer)]) + "\n"


def _limits(report: ModelReport, is_transformer: bool) -> str:
    sentences = ["It gives every text one of these labels, even a text that fits none."]
    if report.rows > 0:
        sentences.append("The bank's rows were labelled by a model, so it has that model's faults and biases.")
    origin = "a pretrained model" if is_transformer else f"{MINILM} (for other scripts than Latin, {MULTILINGUAL})"
    sentences.append(f"It is derived from {origin}, whose licence applies to it.")
    return " ".join(sentences)


def _escaped(text: str) -> str:
    """A model's name is the user's text, and must not become markup."""
    return re.sub(r"([\\`*_\[\]<>&|])", r"\\\1", " ".join(text.split()))
