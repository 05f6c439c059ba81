"""Train the shipped headline models: python training/headlines.py DATA_FOLDER CACHE_FOLDER

DATA_FOLDER/headlines holds {train,val}_{arms,pairs}.csv.gz, cut from the Upworthy Research Archive.
MPNet is fine-tuned on the tests, and ships as a low-rank change: the large model. It then scores spliced
headlines, and MiniLM learns from those and from the tests: the small one. Finished steps are kept in
CACHE_FOLDER. Needs the `train` extra.
"""

import argparse
import hashlib
import json
import logging
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
import torch
from onnx import TensorProto
from safetensors.torch import load_file, save_file
from torch import Tensor

from clickworth.headlines.calibration import Calibration
from clickworth.headlines.cleaning import clean
from clickworth.headlines.encoder import Encoder
from clickworth.headlines.history import History, Mask, Scores
from clickworth.headlines.linear import Linear
from clickworth.headlines.metrics import compare
from clickworth.headlines.model import WEIGHTS, HeadlineModel, checksums
from clickworth.headlines.pretrained import PLAN, PREFIX
from clickworth.headlines.training import finetune
from clickworth.headlines.training.export import RUNTIME, Graph, as_array, export, rounded
from clickworth.headlines.training.network import HEADS, MAX_TOKENS, Network, pretrained
from clickworth.text.downloads import fetch

log = logging.getLogger("clickworth.training")
FILES = ("train_arms", "val_arms", "train_pairs", "val_pairs")
BATCH = 64
LESSONS, LESSON_WEIGHT = 24_000, 0.5
# The standard deviation of scores at which the teacher's odds come true.
LESSON_SPREAD = 1.0
STUDENT_EPOCHS, STUDENT_RATE = 2, 1.5e-4
# The top two blocks serve the pretraining task, and the bottom three gain little from training.
TEACHER_DEPTH, TEACHER_FROZEN = 10, 3
TEACHER_EPOCHS, TEACHER_RATE = 2, 8e-5
RANK = 32
MPNET = ("sentence-transformers/all-mpnet-base-v2", "e8c3b32edf5434bc2275fc9bab85f82640a19130")
PLACES = "embeddings.position_embeddings.weight"
BERT_NAMES = {
    "attn.q": "self.query",
    "attn.k": "self.key",
    "attn.v": "self.value",
    "attn.o": "output.dense",
    "attention.LayerNorm": "attention.output.LayerNorm",
}
TENSORS = {
    "qkv": [f"attention.attn.{part}" for part in "qkv"],
    "projection": ["attention.attn.o"],
    "up": ["intermediate.dense"],
    "down": ["output.dense"],
}


class Mpnet(Network):
    def __init__(self) -> None:
        weights = {bert_name(n): t for n, t in load_file(fetch(*MPNET, "model.safetensors")).items()}
        weights["embeddings.token_type_embeddings.weight"] = torch.zeros(1, 1)
        weights[PLACES] = weights[PLACES][2:]  # it counts from 2
        super().__init__(weights, fetch(*MPNET, "tokenizer.json"), TEACHER_DEPTH)
        self.by_distance = torch.nn.Buffer(
            weights["encoder.relative_attention_bias.weight"], persistent=False
        )

    def attention_bias(self, real: Tensor) -> Tensor:
        places = torch.arange(real.shape[1], device=real.device)
        offsets = places[:, None] - places
        far = (8 + torch.log2(offsets.abs().clamp(min=8) / 8) * 2).long().clamp(max=15)
        buckets = (offsets < 0) * 16 + torch.where(offsets.abs() < 8, offsets.abs(), far)
        return super().attention_bias(real) + self.by_distance[buckets].permute(2, 0, 1)


def bert_name(name: str) -> str:
    for ours, berts in BERT_NAMES.items():
        name = name.replace(ours, berts)
    return name


class PretrainedGraph(Graph):
    """MPNet's graph without its large matrices. Each is stored as a low-rank change to the pretrained one."""

    def __init__(self, tuned: Mpnet, sample: Sequence[str]) -> None:
        self.plan: dict[str, list[str]] = {}
        self.recipes: dict[str, Tensor] = {}
        self.names, pretrained_layers = {}, dict(Mpnet().named_modules())
        for name, layer in tuned.cpu().requires_grad_(False).named_modules():
            if isinstance(layer, torch.nn.Linear):
                self.names[layer], base = name, pretrained_layers[name].weight.detach()
                if not torch.equal(layer.weight, base):
                    layer.weight.copy_(base + self.low_rank(name, layer.weight - base))
        super().__init__(tuned, sample)

    def low_rank(self, name: str, change: Tensor) -> Tensor:
        torch.manual_seed(0)
        left, sizes, right = torch.svd_lowrank(change, q=RANK + 8)
        (left, left_steps), (right, right_steps) = (rounded(side.T[:RANK], 31) for side in (left, right))
        sizes = sizes[:RANK] * left_steps * right_steps
        self.recipes |= {f"{name}.left": left.T, f"{name}.sizes": sizes, f"{name}.right": right}
        return left.T * sizes @ right.float()

    def pretrained_matrix(
        self, name: str, tensors: list[str], shape: Sequence[int], steps: Tensor
    ) -> tuple[str, Tensor]:
        self.plan[name], self.recipes[f"{name}.steps"] = tensors, steps
        empty = TensorProto(
            name=name, data_type=TensorProto.INT8, dims=shape, data_location=TensorProto.EXTERNAL
        )
        empty.external_data.add(key="location", value=name)
        self.constants.append(empty)
        return name, steps

    def word_table(self) -> tuple[str, Tensor]:
        whole, steps = rounded(self.network.words, 127)
        return self.pretrained_matrix("words", ["embeddings.word_embeddings.weight"], whole.shape, steps)

    def weights(self, layer: torch.nn.Linear, shift: Tensor) -> tuple[str, Tensor]:
        whole, steps = super().weights(layer, shift)
        name = self.names[layer]
        _, number, part = name.split(".")
        self.recipes[f"{name}.shift"] = shift
        return self.pretrained_matrix(
            name, [f"encoder.layer.{number}.{t}.weight" for t in TENSORS[part]], whole.shape, steps
        )

    @cached_property
    def distance_bias(self) -> str:
        bias = self.network.attention_bias(torch.ones(1, MAX_TOKENS, dtype=torch.bool))
        corner = self.node("Concat", *[self.node("Shape", "ids", start=1)] * 2, axis=0)
        return self.node("Slice", bias, np.array([0, 0]), corner, np.array([2, 3]))

    def attention(self, layer: torch.nn.Linear, tokens: str) -> str:
        asked, width = self.linear(layer, tokens), layer.weight.shape[1]
        parts = [
            self.node("Slice", asked, *np.array([[n * width], [n * width + width], [2]])) for n in range(3)
        ]
        return self.node(
            "MultiHeadAttention", *parts, "", "", self.distance_bias, num_heads=HEADS, domain=RUNTIME
        )

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = super().arrays()
        plan = {"repository": MPNET[0], "revision": MPNET[1], "matrices": self.plan}
        recipes = {PREFIX + name: value.contiguous().numpy() for name, value in self.recipes.items()}
        return arrays | recipes | {PLAN: as_array(json.dumps(plan).encode())}


def held_out_tests(folder: Path, history: History) -> Mask:
    """The validation arms and a sixth of the other arms, with every test that shares a headline with them."""
    chosen = set()
    for name in FILES[:2]:
        for test, headline in pl.read_csv(folder / f"{name}.csv.gz", infer_schema=False)[
            "test_id", "headline"
        ].rows():
            if name == "val_arms" or int(hashlib.sha256(test.encode()).hexdigest(), 16) % 6 == 0:
                chosen.add(clean(headline))
    families = history.families()
    wanted = families[[headline in chosen for headline in history.headlines]]
    return np.isin(families, np.setdiff1d(wanted, families[history.entries["clicks"].is_null()]))


def spliced(contests: Sequence[finetune.Contest], count: int) -> list[str]:
    """New headlines: one's start and another's end, joined at a shared word or between sentences."""
    luck, endings = random.Random(0), defaultdict(list)

    def joints(words: list[str]) -> list[tuple[int, str]]:
        between = [(n, ".") for n in range(2, len(words) - 1) if words[n - 1][-1] in ".?!:"]
        return 4 * between + [(n, words[n].lower()) for n in range(2, len(words) - 2)]

    real = [(number, text.split()) for number, contest in enumerate(contests) for text in contest.headlines]
    for number, words in real:
        for place, joint in joints(words):
            endings[joint].append(words[place:])
            endings[number, joint].append(words[place:])
    known, made = {" ".join(words) for _, words in real}, {}
    while len(made) < count:
        number, words = luck.choice(real)
        place, joint = luck.choice(joints(words) or [(0, ".")])
        text = " ".join(
            words[:place] + luck.choice(endings[(number, joint) if luck.random() < 0.7 and place else joint])
        )
        if 30 <= len(text) <= 105 and text not in known:
            made[text] = None
    return list(made)


@torch.no_grad()
def in_batches(
    job: Callable[[list[str]], Sequence[Tensor] | Tensor], headlines: Sequence[str]
) -> dict[str, Tensor]:
    ordered, results = sorted(set(headlines), key=lambda text: (len(text), text)), {}
    for start in range(0, len(ordered), BATCH):
        results.update(zip(ordered[start : start + BATCH], job(ordered[start : start + BATCH]), strict=True))
    return results


def scores_of(network: Network, headlines: Sequence[str]) -> Scores:
    scores = in_batches(network, headlines)
    return np.array([float(scores[headline]) for headline in headlines])


def teach(teacher: Mpnet, contests: Sequence[finetune.Contest]) -> None:
    def lower_blocks(headlines: list[str]) -> list[Tensor]:
        return [
            state.bfloat16()
            for state in teacher.run(teacher.embed(headlines), teacher.blocks[:TEACHER_FROZEN])
        ]

    states = in_batches(lower_blocks, [headline for contest in contests for headline in contest.headlines])
    batches = finetune.shuffled_batches(contests, TEACHER_EPOCHS)

    def loss_at(step: int) -> Tensor:
        scores = teacher.score_states([states[text] for text in batches[step].headlines], TEACHER_FROZEN)
        return finetune.pair_loss(scores, batches[step])

    finetune.descend(teacher, TEACHER_RATE, len(batches), loss_at)


def load_or_train(network: Network, path: Path, train: Callable[[], None]) -> None:
    network.to(finetune.best_device())
    if path.exists():
        network.load_state_dict(load_file(path))
    else:
        train()
        save_file(network.state_dict(), path)


def lessons(teacher: Mpnet, contests: Sequence[finetune.Contest], path: Path) -> pl.DataFrame:
    """Spliced headlines, with the teacher's standardised scores."""
    if not path.exists():
        headlines = spliced(contests, LESSONS)
        pl.DataFrame({"headline": headlines, "score": scores_of(teacher, headlines)}).write_parquet(path)
    score = pl.col("score")
    return pl.read_parquet(path).with_columns((score - score.mean()) / score.std())


def study(student: Network, contests: Sequence[finetune.Contest], taught: pl.DataFrame) -> None:
    """Every step has real tests and the teacher's lessons, so that neither is forgotten."""
    batches = finetune.shuffled_batches(contests, STUDENT_EPOCHS)
    order = np.random.default_rng(0).permutation(taught.height)
    portions = np.array_split(order, len(batches))

    def loss_at(step: int) -> Tensor:
        real, lesson = batches[step], taught[portions[step]]
        scores = student([*real.headlines, *lesson["headline"]])
        wanted = torch.tensor(lesson["score"].to_list(), device=scores.device) * LESSON_SPREAD
        imitation = torch.nn.functional.mse_loss(scores[len(real.headlines) :], wanted)
        return finetune.pair_loss(scores, real) + LESSON_WEIGHT * imitation

    finetune.descend(student, STUDENT_RATE, len(batches), loss_at)


def ship(network: Network, encoder: Encoder, train: History, check: History, folder: Path) -> None:
    scorer = Linear().plus_network(encoder, network.head.detach().numpy(), share=1)
    scores = scorer.score(check.headlines)
    log.info(
        "%s: %s", folder.name, compare(check, {"": scores}).select("pairs", "significant", "lift").row(0)
    )
    calibration = Calibration.fit(check, scores)
    HeadlineModel(scorer, calibration, folder.name, train.tests, checksums(train), is_shipped=True).save(
        folder
    )


def main(folder: Path, cache: Path, output: Path) -> None:
    history = History.read([folder / f"{name}.csv.gz" for name in FILES])
    held = held_out_tests(folder, history)
    train, check = history.where(~held), history.where(held)
    contests, teacher, student = finetune.contests_of(train), Mpnet(), pretrained()
    cache.mkdir(parents=True, exist_ok=True)
    load_or_train(teacher, cache / "mpnet.safetensors", lambda: teach(teacher, contests))
    taught = lessons(teacher, contests, cache / "mpnet.parquet")
    load_or_train(student, cache / "student.safetensors", lambda: study(student, contests, taught))
    ship(student, export(student, train.headlines[::16]), train, check, output / "small")
    ship(
        teacher,
        Encoder(PretrainedGraph(teacher, train.headlines[::64]).arrays()),
        train,
        check,
        output / "large",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("clickworth").setLevel(logging.INFO)
    main(arguments.data / "headlines", arguments.cache, arguments.output)
