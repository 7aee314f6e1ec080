"""Writes a transformers checkpoint in CTranslate2's format: `ct2_converter.py FOLDER OUT`.

It runs as a process of its own, so that a server neither pauses for it nor keeps PyTorch loaded.
"""

import os
import sys
from typing import Any

from ctranslate2.converters import TransformersConverter


class _StrictConverter(TransformersConverter):  # type: ignore[misc]
    def load_model(self, model_class: Any, model_name_or_path: str, **options: Any) -> Any:
        options |= {"dtype": "float32", "output_loading_info": True}
        model, report = model_class.from_pretrained(model_name_or_path, **options)
        if report["missing_keys"]:  # transformers fills them with random numbers
            raise ValueError(f"it has no tensor {min(report['missing_keys'])}")
        return model

    def load_tokenizer(self, tokenizer_class: Any, model_name_or_path: str, **options: Any) -> Any:
        tokenizer = tokenizer_class.from_pretrained(model_name_or_path, **options)
        # M2M-100's leaves its language tags out of the vocabulary unless its config repeats them.
        vocabulary = tokenizer.get_vocab() | getattr(tokenizer, "lang_token_to_id", {})
        tokenizer.get_vocab = vocabulary.copy
        return tokenizer


def convert(folder: str, out: str, quantization: str = "int8") -> None:
    _StrictConverter(folder).convert(out, quantization=quantization)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    try:
        convert(*sys.argv[1:])
    except Exception as error:  # whatever three libraries make of a damaged checkpoint
        sys.exit(f"\n{str(error).strip() or repr(error)}".splitlines()[1])
