"""torchvision's classifiers."""

import torch
from safetensors.torch import load_file
from torch import Tensor
from torchvision import models
from torchvision.transforms.v2 import functional

from dualsl.data.dataset import Batch
from dualsl.data.sides import Side
from dualsl.errors import UserError, unknown
from dualsl.models.classifier import Classifier
from dualsl.models.images.augment import augment
from dualsl.models.pretrained.network import reading
from dualsl.models.pretrained.settings import Torchvision

# How torchvision's weights expect their images.
MEAN, DEVIATION, SIZE = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225], 224


class VisionClassifier(Classifier):
    def __init__(self, settings: Torchvision, target: Side) -> None:
        super().__init__()
        if settings.name not in (known := models.list_models(models)):
            raise UserError(unknown("torchvision model", settings.name, known))
        self.settings = settings
        self.size = settings.size or (SIZE if settings.weights else target.shape[-1])
        self.network = models.get_model(settings.name, num_classes=len(target.classes))
        if settings.weights:
            with reading(str(settings.weights)):
                path = settings.folder(target) / settings.weights.name
                is_safetensors = path.suffix == ".safetensors"
                self.start_from(
                    load_file(path)
                    if is_safetensors
                    else torch.load(path, "cpu", weights_only=True),
                    len(target.classes),
                )
        try:
            with torch.no_grad():
                self.eval().network(torch.zeros(1, 3, self.size, self.size))
        except (RuntimeError, AssertionError):
            raise UserError(
                f"{settings.name} cannot read images of {self.size} pixels. Set its `size`: {SIZE}."
            ) from None

    def start_from(self, weights: dict[str, Tensor], classes: int) -> None:
        """All but the last layer, if that was for other classes."""
        kept = {}
        for name, ours in self.network.state_dict().items():
            theirs = weights.get(name)
            if theirs is not None and theirs.shape == ours.shape:
                kept[name] = theirs
            elif not (name.endswith("num_batches_tracked") or len(ours) == classes):
                raise ValueError(f"it has no {name} that fits {self.settings.name}.")
        self.network.load_state_dict(kept, strict=False)

    def logits(self, batch: Batch) -> Tensor:
        settings = self.settings
        images = augment(batch.x, settings.padding, settings.flip) if self.training else batch.x
        pixels = functional.resize(images.expand(-1, 3, -1, -1) / 255, [self.size] * 2)
        outputs = self.network(functional.normalize(pixels, MEAN, DEVIATION))
        logits: Tensor = getattr(outputs, "logits", outputs)  # Inception has further heads
        return logits
