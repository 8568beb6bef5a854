"""Measure how often an injected problem ranks in the top three, and the false alert rate without one.

The real fruit reviews are tagged once, and then assigned at random to stores, fruits and days.
"""

import argparse
import os
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np

import paddle_ner
from paddle_ner import Entity
from paddle_ner.data.review_sets import read_corpus
from paddle_ner.risk.alerts import Alert
from paddle_ner.risk.analysis import analyze_risk
from paddle_ner.risk.columns import ReviewColumns
from paddle_ner.risk.comparisons import Subject
from paddle_ner.risk.findings import FindingExtractor
from paddle_ner.risk.taxonomy import Taxonomy
from paddle_ner.tables.table import Row, Source, Table

STORE_COUNT, REVIEW_COUNT, DAY_COUNT = 200, 50_000, 180
RATE_FACTOR, MIN_CASES = 5, 10
FRUITS = ["苹果", "火龙果", "芒果", "橙子", "草莓", "猕猴桃", "樱桃", "荔枝"]


class AlertSimulation:
    def __init__(self, model: str | None) -> None:
        corpus = read_corpus()
        self.texts = corpus["review"][corpus["cat"] == "水果"].tolist()
        self.entities = paddle_ner.load(model).predict(self.texts)
        self.taxonomy = Taxonomy()
        classes = [
            {self.taxonomy.resolve_mention(entity) for entity in entities if entity.type in ("SIG", "SYM")}
            for entities in self.entities
        ]
        self.hazard_masks = {
            key: np.array([key in hazards for hazards in classes]) for key in self.taxonomy.hazards
        }

    def run_trial(
        self, seed: int, store_choice: str | None
    ) -> tuple[list[Alert], tuple[Subject, str] | None]:
        """Return the alerts, and the subject and hazard of the injected problem.

        `store_choice` is "any" store with enough expected cases, the "smallest" such store, or None.
        """
        rng = np.random.default_rng(seed)
        weights = rng.lognormal(0, 1.5, STORE_COUNT)
        stores = rng.choice(STORE_COUNT, REVIEW_COUNT, p=weights / weights.sum())
        text_indices = rng.integers(len(self.texts), size=REVIEW_COUNT)
        injected = None
        if store_choice:
            sizes = np.bincount(stores, minlength=STORE_COUNT)
            rates = {key: RATE_FACTOR * mask.mean() for key, mask in self.hazard_masks.items()}
            hazard = str(
                rng.choice([key for key, rate in rates.items() if MIN_CASES / sizes.max() <= rate <= 1])
            )
            eligible = np.flatnonzero(sizes * rates[hazard] >= MIN_CASES)
            store = rng.choice(eligible) if store_choice == "any" else eligible[sizes[eligible].argmin()]
            case_count = round(sizes[store] * rates[hazard])
            positives, negatives = (
                np.flatnonzero(self.hazard_masks[hazard]),
                np.flatnonzero(~self.hazard_masks[hazard]),
            )
            text_indices[stores == store] = np.concatenate(
                [
                    np.resize(rng.permutation(positives), case_count),
                    rng.choice(negatives, sizes[store] - case_count),
                ]
            )
            injected = Subject("store", f"店{store}"), hazard
        days, fruits = rng.integers(DAY_COUNT, size=REVIEW_COUNT), rng.choice(FRUITS, REVIEW_COUNT)
        return self._compute_alerts(
            *(array.tolist() for array in (text_indices, stores, days, fruits))
        ), injected

    def _compute_alerts(
        self, text_indices: list[int], stores: list[int], days: list[int], fruits: list[str]
    ) -> list[Alert]:
        table = Table(
            Source(Path(os.devnull), "-"), "text", ["text", "store", "date", "product"], lambda: iter(()), 0
        )
        extractor = FindingExtractor(
            ReviewColumns(table, {}), self.taxonomy, lambda fruit: [Entity(0, len(fruit), "FRU", fruit, 1)]
        )
        for row_number, (text_index, store, day, fruit) in enumerate(
            zip(text_indices, stores, days, fruits, strict=True)
        ):
            cells = {"store": f"店{store}", "date": date(2024, 1, 1) + timedelta(days=day), "product": fruit}
            # Hazard rates differ by fruit in the real reviews. Random renaming removes that difference.
            entities = [
                replace(entity, text=fruit) if entity.type == "FRU" else entity
                for entity in self.entities[text_index]
            ]
            extractor.add_row(Row(row_number, self.texts[text_index], cells), entities)
        return analyze_risk(extractor.result, self.taxonomy).alerts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    simulation = AlertSimulation(options.model)
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    print("| Planted | Outcome | Runs |\n|---|---|--:|")
    for store_choice in ("any", "smallest"):
        runs = (simulation.run_trial(seed, store_choice) for seed in seeds)
        detected_count = sum(
            injected in [(alert.subject, alert.hazard) for alert in alerts[:3]] for alerts, injected in runs
        )
        print(
            f"| In {store_choice} eligible store | Among the top three | {detected_count} of {len(seeds)} |",
            flush=True,
        )
    false_alert_count = sum(bool(simulation.run_trial(seed, None)[0]) for seed in seeds)
    print(f"| Nothing | Any statistical alert | {false_alert_count} of {len(seeds)} |")


if __name__ == "__main__":
    main()
