"""Word embeddings."""

from torch import Tensor, nn


class Embedding(nn.Embedding):
    """Stored small and scaled up when read, so that one matrix suits both input and softmax."""

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=0.5 * self.embedding_dim**-0.5)

    def forward(self, tokens: Tensor) -> Tensor:
        return super().forward(tokens) * self.embedding_dim**0.5
