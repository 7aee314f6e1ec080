// One or two inputs, mixed into batches of 16-bit mono.

import { openInputs, release } from "./inputs.js";

const MONO = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };

// At the native rate, since Firefox has refused any other, unless a session has begun at `rate`.
export async function openCapture(choice, rate) {
  const inputs = await openInputs(choice);
  let context;
  try {
    context = new AudioContext({ sampleRate: rate });
    await context.audioWorklet.addModule(new URL("worklet.js", import.meta.url));
    return new Capture(context, inputs);
  } catch (error) {
    inputs.forEach(release);
    context?.close();
    throw new Error(`The audio cannot be captured: ${error.message}`);
  }
}

class Capture {
  #context;
  #inputs;
  #node;
  #sources; // held, or a browser may collect them

  constructor(context, inputs) {
    this.rate = context.sampleRate;
    this.#context = context;
    this.#inputs = inputs;
    this.#node = new AudioWorkletNode(context, "capture", MONO);
    this.#sources = inputs.map(({ stream }) => context.createMediaStreamSource(stream));
    this.#sources.forEach((source) => source.connect(this.#node));
  }

  // Not so while the browser waits for a click, or a call has taken the microphone.
  get isRunning() {
    return this.#context.state === "running";
  }

  // The port holds every batch until this is called, so the first words are not lost.
  //   onBatch(samples, time)
  //   onLoss(message, isTotal)  an input has gone
  //   onState()                 `isRunning` has changed
  listen({ onBatch, onLoss, onState }) {
    this.#node.port.onmessage = ({ data }) => onBatch(data.samples, data.time);
    this.#context.onstatechange = onState;
    const left = new Set(this.#inputs);
    for (const input of this.#inputs) {
      const [track] = input.stream.getAudioTracks();
      const lose = () => left.delete(input) && onLoss?.(input.loss, !left.size);
      if (track.readyState === "ended") lose();
      else track.onended = lose;
    }
  }

  close() {
    this.#node.port.onmessage = this.#context.onstatechange = null;
    this.#inputs.splice(0).forEach(release);
    if (this.#sources.splice(0).length) this.#context.close();
  }
}

// From 0 at -60 dB to 1 at full scale.
export function level(samples) {
  const peak = samples.reduce((most, sample) => Math.max(most, Math.abs(sample)), 1);
  return Math.max(0, 1 + Math.log10(peak / 32768) / 3);
}
