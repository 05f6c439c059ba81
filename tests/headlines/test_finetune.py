import numpy as np
import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers

from clickworth.headlines import HeadlineModel
from clickworth.headlines.training import finetune, network
from clickworth.headlines.training.export import export

WIDTH = 48
WORDS = ["[UNK]", "Sale", "Range", "Guide", "Oak", "desks"]


@pytest.fixture
def miniature(tmp_path):
    """Builds an untrained one-block network."""
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))

    def build():
        torch.manual_seed(0)
        sizes = {"word": len(WORDS), "position": 16, "token_type": 1}
        weights = {f"embeddings.{name}_embeddings.weight": torch.randn(n, WIDTH) for name, n in sizes.items()}
        block = "encoder.layer.0"
        dense = ["attention.self.query", "attention.self.key", "attention.self.value"]
        dense += ["attention.output.dense", "intermediate.dense", "output.dense"]
        layers = {f"{block}.{name}": torch.nn.Linear(WIDTH, WIDTH) for name in dense}
        for name in ("embeddings", f"{block}.attention.output", f"{block}.output"):
            layers[f"{name}.LayerNorm"] = torch.nn.LayerNorm(WIDTH)
        for name, layer in layers.items():
            weights |= layer.state_dict(prefix=f"{name}.")
        return network.Network(weights, tmp_path / "tokenizer.json", depth=1)

    return build


def test_the_exported_graph_reads_as_the_network_does(miniature):
    built, headlines = miniature(), ["Oak desks Sale", "Guide", "Range desks Oak Sale Guide"]
    with torch.no_grad():
        expected = np.array([tokens.mean(0) for tokens in built.run(built.embed(headlines), built.blocks)])
    assert export(built, headlines).encode(headlines)[:, -1] == pytest.approx(expected, abs=0.15)


def test_fine_tuning_teaches_the_network_itself(miniature, arms, monkeypatch, tmp_path):
    monkeypatch.setattr(network, "pretrained", miniature)
    monkeypatch.setattr(finetune, "_NETWORK_SHARE", 1.0)
    HeadlineModel.fit(arms, method="finetune").save(tmp_path / "model")
    model = HeadlineModel.load(tmp_path / "model")
    guide, sale = model.score(["Blue kettles Guide", "Blue kettles Sale"])
    assert model.method == "finetune" and sale > guide
