// A Neuron node is charged by the same rules as a GPU node, so its working differs only in its words.

import type { Figure, Step } from "./steps.js";

/** It leaves a rate card, and any name of which such a word is a part. */
const OF_GPUS = /(?<![\w-]|rate )(GPU|[Cc]ard)(?=(?:s|-hours?)?(?![\w-]))/g;

export function inNeuronWords(text: string): string {
  return text.replace(OF_GPUS, (word) => (word === "GPU" ? "Neuron device" : word === "Card" ? "Device" : "device"));
}

export function neuronStep({ name, terms, result, note }: Step): Step {
  const reworded = <F extends Figure>(figure: F): F => ({ ...figure, unit: inNeuronWords(figure.unit) });
  return {
    name: inNeuronWords(name),
    terms: terms.map(reworded),
    result: reworded(result),
    note: note && inNeuronWords(note),
  };
}
