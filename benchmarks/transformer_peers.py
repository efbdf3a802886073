"""CTranslate2's decoder and Transformers' trainer, given the weights and the data of our models."""

import tempfile
from pathlib import Path

import ctranslate2
import numpy as np
import torch
import transformers
from workloads import BF16, Workload

from dualsl.data.text.vocabulary import END, PAD, UNK


def decoder(model, split, beam: int, forced_length: int, precision: str):
    """A pretrained model writes freely, and one of ours exactly `forced_length` tokens."""
    batch = split.all_rows()
    with tempfile.TemporaryDirectory() as folder:
        if pretrained := hasattr(model, "tokeniser"):
            ctranslate2.converters.TransformersConverter(model.folder).convert(folder, force=True)
        else:
            convert(model.network, folder)
        threads = torch.get_num_threads()
        peer = ctranslate2.Translator(folder, compute_type=precision, intra_threads=threads)

    def turn() -> float:
        if pretrained:
            sources = list(map(model.tokeniser.convert_ids_to_tokens, model.prompts(batch)))
            lengths = {}
        else:
            sources = [[str(token) for token in row if token != PAD] for row in batch.x.tolist()]
            lengths = {"min_decoding_length": forced_length, "max_decoding_length": forced_length}
        return len(peer.translate_batch(sources, beam_size=beam, max_batch_size=64, **lengths))

    return turn


@torch.no_grad()
def convert(network, folder: str) -> None:
    """Our Transformer in CTranslate2's format. A token is named by its number."""
    spec = ctranslate2.specs.TransformerSpec.from_config(network.layers, network.heads)

    def linear(theirs, weight, bias) -> None:
        theirs.weight, theirs.bias = weight.detach().numpy(), bias.detach().numpy()

    def norm(theirs, ours) -> None:
        theirs.gamma, theirs.beta = ours.weight.detach().numpy(), ours.bias.detach().numpy()

    def block(theirs, ours) -> None:
        layers = theirs.linear if hasattr(theirs, "linear") else [theirs.linear_0, theirs.linear_1]
        norm(theirs.layer_norm, ours.norm)
        linear(layers[0], ours.into.weight, ours.into.bias)
        linear(layers[-1], ours.out.weight, ours.out.bias)

    positions = torch.arange(500)
    encodings = network.eval().embed(lambda _: 0, positions, positions).numpy()
    halves = {"source": spec.encoder, "target": spec.decoder}
    for side, half in halves.items():
        table = spec.encoder.embeddings[0] if side == "source" else spec.decoder.embeddings
        table.weight = getattr(network, f"{side}_embedding").weight.detach().numpy()
        getattr(spec, f"register_{side}_vocabulary")(list(map(str, range(len(table.weight)))))
        half.position_encodings.encodings = encodings
        norm(half.layer_norm, getattr(network, f"{side}_norm"))
        for number, layer in enumerate(half.layer):
            block(layer.self_attention, getattr(network, f"{side}_attention")[number])
            block(layer.ffn, getattr(network, f"{side}_feed_forward")[number])
    weights, biases = (part.chunk(network.layers) for part in network.keys_and_values.parameters())
    for number, layer in enumerate(spec.decoder.layer):
        block(layer.attention, network.cross_attention[number])
        linear(layer.attention.linear[1], weights[number], biases[number])
    linear(spec.decoder.projection, network.output.weight, network.output.bias)
    spec.config.unk_token = str(UNK)
    spec.config.bos_token = spec.config.eos_token = spec.config.decoder_start_token = str(END)
    spec.validate()
    spec.optimize()
    spec.save(folder)


def trainers(work: Workload, models: dict):
    """One for each direction, on our own batches of like length, with a fused optimiser."""
    batches, both = work.batches(), []
    pairs = work.data.splits["train"].take(np.concatenate(batches))
    arguments = transformers.Seq2SeqTrainingArguments(
        Path("trainer"),
        per_device_train_batch_size=work.batch_size,
        num_train_epochs=1,
        train_sampling_strategy="sequential",
        bf16=BF16,
        use_cpu=True,
        save_strategy="no",
        disable_tqdm=True,
    )
    for model in models.values():
        targets = model.family.targets(pairs.text(model.target.name))
        rows = zip(model.prompts(pairs), targets, strict=True)
        optimizer = torch.optim.AdamW(model.network.parameters(), 1e-4, fused=True)
        trainer = transformers.Seq2SeqTrainer(
            model.network,
            arguments,
            transformers.DataCollatorForSeq2Seq(model.tokeniser),
            [{"input_ids": source, "labels": target} for source, target in rows],
            optimizers=(optimizer, transformers.get_constant_schedule(optimizer)),
        )
        both.append(trainer)

    def turn() -> float:
        for trainer in both:
            trainer.train()
        return work.tokens(batches)

    return turn
