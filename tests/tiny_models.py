"""Tiny random models of several families, saved as Transformers saves any."""

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

SPECIAL = {"pad_token": "<pad>", "eos_token": "</s>", "bos_token": "<s>"}
SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
TEXT = {"vocab_size": 259, "pad_token_id": 0, "eos_token_id": 1, "bos_token_id": 2}
ENCODER = SIZES | {"intermediate_size": 16, "max_position_embeddings": 128}
BART = {"d_model": 16, "max_position_embeddings": 256, "decoder_start_token_id": 1} | {
    f"{half}_{size}": value
    for half in ("encoder", "decoder")
    for size, value in {"layers": 1, "attention_heads": 2, "ffn_dim": 16}.items()
}
T5 = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
# Each family's class, its settings, and where its tokeniser puts the special tokens.
FAMILIES = {
    "t5": (
        "Seq2SeqLM",
        TEXT | T5 | {"decoder_start_token_id": 0, "initializer_factor": 4.0},
        "$A </s>",
    ),
    "bart": (
        "Seq2SeqLM",
        TEXT | BART | {"init_std": 0.5, "forced_eos_token_id": None},
        "<s> $A </s>",
    ),
    "gpt2": ("CausalLM", TEXT | SIZES | {"n_positions": 256, "initializer_range": 0.5}, "$A"),
    "llama": (
        "CausalLM",
        TEXT | ENCODER | {"max_position_embeddings": 256, "initializer_range": 0.5},
        "<s> $A",
    ),
    **dict.fromkeys(
        ["marian", "m2m_100", "pegasus"],
        ("Seq2SeqLM", TEXT | BART | {"init_std": 0.5, "forced_eos_token_id": None}, "$A </s>"),
    ),
    **dict.fromkeys(
        ["bloom", "gpt_neox", "mamba"],
        ("CausalLM", TEXT | SIZES | {"initializer_range": 0.5}, "$A"),
    ),
    "opt": ("CausalLM", TEXT | SIZES | {"ffn_dim": 16, "init_std": 0.5}, "<s> $A"),
    "bert": ("MaskedLM", TEXT | ENCODER, "<s> $A </s>"),
    "distilbert": ("MaskedLM", TEXT | SIZES | {"hidden_dim": 16}, "<s> $A </s>"),
    "vit": (
        "ImageClassification",
        SIZES | {"intermediate_size": 16, "image_size": 16, "patch_size": 8},
        None,
    ),
    "resnet": (
        "ImageClassification",
        {"embedding_size": 8, "hidden_sizes": [8], "depths": [1]},
        None,
    ),
}


def byte_tokeniser(template):
    tokens = [*SPECIAL.values(), *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokeniser = Tokenizer(models.BPE({token: number for number, token in enumerate(tokens)}, []))
    tokeniser.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokeniser.decoder = decoders.ByteLevel()
    marks = [("</s>", 1), ("<s>", 2)]
    tokeniser.post_processor = processors.TemplateProcessing(template, special_tokens=marks)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokeniser, **SPECIAL)


def tiny(family, head=None, **changes):
    torch.manual_seed(0)
    usual_head, settings, _ = FAMILIES[family]
    config = transformers.AutoConfig.for_model(family, **settings | changes)
    return getattr(transformers, f"AutoModelFor{head or usual_head}").from_config(config)


def save_tiny(folder, family, head=None, **changes):
    tiny(family, head, **changes).save_pretrained(folder)
    if template := FAMILIES[family][2]:
        byte_tokeniser(template).save_pretrained(folder)
    else:
        transformers.ViTImageProcessor(size={"height": 16, "width": 16}).save_pretrained(folder)
    return str(folder)
