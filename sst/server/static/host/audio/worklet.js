// Runs on the audio thread: turns its blocks into 16-bit batches, each with the time it was full.

const BATCH_S = 0.04;

class Capture extends AudioWorkletProcessor {
  batch = new Int16Array(Math.round(sampleRate * BATCH_S));
  filled = 0;

  process([[block = []]]) {
    for (const sample of block) {
      this.batch[this.filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
      if (this.filled === this.batch.length) {
        this.port.postMessage({ samples: this.batch, time: Date.now() });
        this.filled = 0;
      }
    }
    return true;
  }
}

registerProcessor("capture", Capture);
