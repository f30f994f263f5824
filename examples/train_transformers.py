"""Train the small segmentation model with Transformers' `Trainer`. Nothing is downloaded."""

from __future__ import annotations

from drawn_plans import CLASSES, SETTINGS, data_sets
from small_model import BATCH_SIZE, SmallUNet, loss_of, read_arguments
from transformers import Trainer, TrainerCallback, TrainingArguments, set_seed

from floorplan_eval import Floorplan, evaluate, prepare_truth


class Segmenter(SmallUNet):
    def forward(self, image, labels):
        logits = super().forward(image)
        return {"loss": loss_of(logits, labels), "logits": logits}


class FloorplanScores(TrainerCallback):
    """`on_evaluate` gets no predictions, so it logs what `compute_metrics` kept."""

    def __init__(self, truth) -> None:
        self.ids, self.truth = [plan["id"] for plan in truth], prepare_truth(truth)

    def compute_metrics(self, output) -> dict[str, float]:
        # Trainer has gathered the ranks, in the data set's order and without padding.
        pred = Floorplan.from_mask(output.predictions, CLASSES, id=self.ids)
        self.result = evaluate(pred, self.truth, **SETTINGS)
        # Trainer logs what is returned, as "eval_score": give it only what picks the best model.
        return {"score": self.result.metrics["score"]}

    def on_evaluate(self, args, state, control, **kwargs) -> None:
        if state.is_world_process_zero:
            self.result.log(None, step=state.global_step)  # the run that `report_to` started


def train(tracker: str, epochs: int, plans: int, rate: float) -> Trainer:
    set_seed(0)
    training, validation = data_sets(plans)
    scores = FloorplanScores(validation.truth)
    arguments = TrainingArguments(
        "checkpoints",
        use_cpu=True,
        num_train_epochs=epochs,
        learning_rate=rate,
        per_device_train_batch_size=BATCH_SIZE,
        eval_strategy="epoch",
        save_strategy="epoch",
        save_total_limit=1,
        load_best_model_at_end=True,
        metric_for_best_model="score",
        report_to=tracker,
    )
    trainer = Trainer(
        Segmenter(),
        arguments,
        train_dataset=training,
        eval_dataset=validation,
        compute_metrics=scores.compute_metrics,
        # Trainer holds the output for the whole set, and label maps are smaller than logits.
        preprocess_logits_for_metrics=lambda logits, labels: logits.argmax(1).byte(),
        callbacks=[scores],
    )
    trainer.train()
    return trainer


def main(given: list[str] | None = None) -> None:
    state = train(**vars(read_arguments(__doc__, given))).state
    print(f"best score {state.best_metric:.3f}: {state.best_model_checkpoint}")


if __name__ == "__main__":
    main()
