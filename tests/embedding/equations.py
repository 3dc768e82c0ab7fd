"""The objective and its gradient, stated plainly in double precision: the kernel's oracle."""

from dataclasses import dataclass

import numpy as np

from tercet.embedding.layout import BLOCK, DRAWS, group_size


@dataclass
class Prediction:
    """One instance of equation 6."""

    weight: float
    document: int
    context: list
    target: int
    noise: list
    noise_weight: float


def predictions_of(batch, word_count, settings):
    """List what a batch predicts, reading its noise pools in the documented order."""
    cursors = batch.cursors.tolist()
    rounds = -(-settings.negatives // DRAWS) if settings.window_weight else 0

    def draw(is_concept, count):
        start = cursors[is_concept]
        cursors[is_concept] += count
        return list(batch.noise[int(is_concept)].take(range(start, start + count), mode="wrap"))

    def rows_at(position):
        return batch.rows[batch.starts[position] : batch.starts[position + 1]].tolist()

    found = []
    for document in range(len(batch.shares)):
        text = range(batch.passages[document], batch.passages[document + 1])
        for block in (text[start : start + BLOCK] for start in range(0, len(text), BLOCK)):
            targets = [(t, row) for t in block for row in rows_at(t)]
            for is_concept in (False, True) * rounds:
                same_kind = [(t, row) for t, row in targets if (row >= word_count) == is_concept]
                for number, (t, row) in enumerate(same_kind):
                    if number % group_size(settings) == 0:
                        noise = draw(is_concept, DRAWS)
                    window = [j for j in text if 0 < abs(j - t) <= settings.window]
                    context = [other for j in window for other in rows_at(j)]
                    weight, each = settings.window_weight / rounds, settings.negatives / DRAWS
                    found.append(Prediction(weight, document, context, row, noise, each))
            for _, row in targets if settings.document_weight else []:
                noise = draw(row >= word_count, min(settings.document_draws, settings.negatives))
                each = settings.negatives / len(noise)
                found.append(Prediction(settings.document_weight, document, [], row, noise, each))
    return found


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def context_of(prediction, inputs, documents):
    """Equation 4, over the vectors that are present."""
    return np.mean([documents[prediction.document], *inputs[prediction.context]], axis=0)


def likelihood(predictions, inputs, outputs, documents):
    total = 0.0
    for p in predictions:
        h = context_of(p, inputs, documents)
        noise = p.noise_weight * np.log(sigmoid(-outputs[p.noise] @ h)).sum()
        total += p.weight * (np.log(sigmoid(outputs[p.target] @ h)) + noise)
    return total


def likelihood_gradient(predictions, inputs, outputs, documents, *, whole_error=False):
    """With `whole_error`, the context's gradient is not divided among its members."""
    by_input, by_output, by_document = map(np.zeros_like, (inputs, outputs, documents))
    for p in predictions:
        h = context_of(p, inputs, documents)
        rows = [p.target, *p.noise]
        slopes = -p.weight * p.noise_weight * sigmoid(outputs[rows] @ h)
        slopes[0] = p.weight * sigmoid(-outputs[p.target] @ h)
        np.add.at(by_output, rows, np.outer(slopes, h))
        error = slopes @ outputs[rows] / (1 if whole_error else 1 + len(p.context))
        np.add.at(by_input, np.array(p.context, int), error)
        by_document[p.document] += error
    return by_input, by_output, by_document


def penalty(documents, shares, gamma):
    """Equation 2's last term, summed over the given share of each document's positions."""
    return -gamma * (shares * (documents**2).sum(axis=1)).sum()


def penalty_gradient(documents, shares, gamma):
    return -2 * gamma * shares[:, None] * documents


def relatedness(table, pairs):
    """Equation 7."""
    norm = np.linalg.norm
    return sum(table[i] @ table[j] / (norm(table[i]) * norm(table[j])) for i, j in pairs)


def relatedness_gradient(table, pairs):
    gradient = np.zeros_like(table)
    for pair in pairs:
        cosine = relatedness(table, [pair])
        for i, j in (pair, pair[::-1]):
            length, other_length = np.linalg.norm(table[[i, j]], axis=1)
            gradient[i] += table[j] / (length * other_length) - cosine * table[i] / length**2
    return gradient
