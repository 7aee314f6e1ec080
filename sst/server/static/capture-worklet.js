// Runs on the audio thread: turns the microphone's blocks into 16-bit batches.

const BATCH_S = 0.04;

class Capture extends AudioWorkletProcessor {
  batch = new Int16Array(Math.round(sampleRate * BATCH_S));
  filled = 0;

  process([[block = []]]) {
    for (const sample of block) {
      this.batch[this.filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
      if (this.filled === this.batch.length) {
        this.port.postMessage(this.batch);
        this.filled = 0;
      }
    }
    return true;
  }
}

registerProcessor("capture", Capture);
