"""What every model of Transformers shares here: how it is loaded, adapted and stored."""

import copy
import pickle
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor

from dualsl.data.text.pretrained import LOCAL, quietly
from dualsl.errors import UserError
from dualsl.files import link_or_copy
from dualsl.models.model import Model
from dualsl.models.pretrained.fetching import descriptions_in, weights_in
from dualsl.models.pretrained.settings import HuggingFace

UNREADABLE = (OSError, ValueError, KeyError, ImportError, RuntimeError, SafetensorError)


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turns whatever a library makes of a model's files into one line."""
    try:
        yield
    except pickle.UnpicklingError:
        raise UserError(f"{name} holds more than weights, and its code is never run.") from None
    except UNREADABLE as error:
        if "trust_remote_code" in str(error):
            raise UserError(f"{name} needs code of its own, which is never run.") from None
        cause = " ".join(str(error).split()[:40])
        raise UserError(f"{name} cannot be loaded: {cause}") from None


def wrong_kind(name: str, config: Any, wanted: str) -> UserError:
    return UserError(f"{name} is a {config.model_type} model, but this role needs {wanted}.")


class TransformersModel(Model):
    """Its state is only what trains, under the names by which Transformers or peft stores it."""

    network: Any

    @quietly()
    def load(self, settings: HuggingFace, folder: Path, kind: Any, config: Any, task: str) -> None:
        """`kind` is one of Transformers' Auto classes, and `task` peft's name for it."""
        self.settings, self.folder, self.frozen = settings, folder, False
        self.network, report = kind.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            weights_only=True,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
            **LOCAL,
        )
        resized = [name for name, *_ in report["mismatched_keys"]]
        self.new_weights = sorted([*report["missing_keys"], *resized])
        if settings.lora:
            import peft

            adapters = peft.LoraConfig(
                task_type=task or None,
                r=settings.lora,
                lora_alpha=2 * settings.lora,
                target_modules="all-linear",
                modules_to_save=sorted({name.rpartition(".")[0] for name in self.new_weights}),
                fan_in_fan_out=any(type(part).__name__ == "Conv1D" for part in self.modules()),
            )
            self.network = peft.get_peft_model(self.network, adapters)

    def leave_untrained(self) -> None:
        self.frozen = True

    def state_dict(self, *_: Any, **__: Any) -> dict[str, Tensor]:  # type: ignore[override]
        if self.frozen:
            return {}
        if self.settings.lora:
            from peft import get_peft_model_state_dict

            return dict(get_peft_model_state_dict(self.network, save_embedding_layers=False))
        untied = dict(self.network.named_parameters()) | dict(self.network.named_buffers())
        return {name: value for name, value in self.network.state_dict().items() if name in untied}

    def load_state_dict(self, state_dict: Mapping[str, Tensor], *_: Any, **__: Any) -> None:
        if not state_dict:  # it was left as it came
            return
        if strange := state_dict.keys() ^ self.state_dict().keys():
            raise RuntimeError(f"the weights do not fit {self.settings.name}: {min(strange)}")
        if self.settings.lora:
            from peft import set_peft_model_state_dict

            set_peft_model_state_dict(self.network, dict(state_dict))
        else:
            self.network.load_state_dict(state_dict, strict=False)

    def export(self, weights: Path, folder: Path) -> None:
        """A folder for `from_pretrained`."""
        folder.mkdir()
        for path in descriptions_in(self.folder):
            if path.name != "config.json":
                link_or_copy(path, folder / path.name)
        self.network.config.to_json_file(folder / "config.json")
        if not (self.frozen or self.settings.lora):
            return link_or_copy(weights, folder / "model.safetensors")
        for path in weights_in(self.folder):
            link_or_copy(path, folder / path.name)
        if not self.frozen:
            adapters = copy.copy(self.network.peft_config["default"])
            adapters.base_model_name_or_path = self.settings.name
            adapters.target_modules = sorted(adapters.target_modules)
            adapters.save_pretrained(folder)
            link_or_copy(weights, folder / "adapter_model.safetensors")
