"""Load a sentence-transformers model as data alone, on the best device and in the fastest precision that it has."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from sentence_transformers import SentenceTransformer

from sentilab.errors import SentilabError


def load(folder: Path, name: str) -> SentenceTransformer:
    for pickled in folder.glob("**/pytorch_model.bin"):
        if not any(pickled.parent.glob("*.safetensors")):
            raise SentilabError(f"The encoder {name} has pickled weights, which can run code. Save it as safetensors.")
    try:
        with _quiet():
            model = SentenceTransformer(
                str(folder),
                trust_remote_code=False,
                local_files_only=True,
                model_kwargs={"use_safetensors": True, "dtype": torch.float32, "attn_implementation": _attention()},
                config_kwargs={"output_hidden_states": True},
            )
    except Exception as error:
        cause = "it needs code of its own, which is never run" if "trust_remote_code" in str(error) else error
        raise SentilabError(f"Cannot load the encoder {name}: {cause}") from error
    if model.transformers_model is None:
        raise SentilabError(f"The encoder {name} is not a transformer, and only transformers are supported.")
    if _has_bfloat16(model.device):
        model.bfloat16()
    is_x86 = model.device.type == "cpu" and torch.cpu.get_capabilities().get("avx2")
    if is_x86 and hasattr(torch.ops.mkldnn, "_linear_pointwise"):
        for layer in model.modules():
            if type(layer) is torch.nn.Linear:
                _pack(layer)
    return model.eval()


@contextmanager
def _quiet() -> Iterator[None]:
    """Loading draws a bar and lists the unused weights of a model's head."""
    logging: Any = transformers.logging
    verbosity, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()


def _attention() -> str | None:
    """Plain attention is the faster on short batches where the processor has bfloat16, and otherwise no faster.

    With AVX2 alone it also rounds a short window by the size of its batch, which the model's default does not.
    """
    return "eager" if torch.cpu.get_capabilities().get("avx512_bf16") else None


def _has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware has it. Emulated, it is slower than float32."""
    if os.environ.get("SENTILAB_BFLOAT16") == "0":
        return False
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _pack(layer: Any) -> None:
    """Lay the weights out for oneDNN once, as torch.compile would, without its minute of compiling.

    The default for float32, MKL, is half as fast on AMD processors with AVX-512. On those without, it is a tenth
    faster, but rounds a batch of two or three tokens differently from a larger one.
    """
    weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 512)
    layer.forward = lambda rows: torch.ops.mkldnn._linear_pointwise(rows, weight, layer.bias, "none", [], "")


def own_prompt(model: SentenceTransformer) -> str:
    """The model's prompt for classification, else its default one, else the one for queries."""
    for key in ("classification", "Classification", model.default_prompt_name or "", "query"):
        if prompt := model.prompts.get(key):
            return str(prompt)
    return ""
