// The microphone at its native rate: Firefox refuses any other, and the server resamples.

const EXPLANATIONS = {
  NotAllowedError: "The microphone is blocked. Allow it for this page in the browser's settings.",
  NotFoundError: "No microphone was found.",
  NotReadableError: "The microphone cannot be opened. Another program may be using it.",
};

export async function openMicrophone() {
  if (!navigator.mediaDevices) {
    throw new Error("Browsers offer the microphone only over HTTPS or on localhost. A file still works.");
  }
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch((error) => {
    throw new Error(EXPLANATIONS[error.name] ?? `The microphone failed: ${error.message}`);
  });
  const context = new AudioContext();
  await context.audioWorklet.addModule(new URL("capture-worklet.js", import.meta.url));
  const mono = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
  const capture = new AudioWorkletNode(context, "capture", mono);
  context.createMediaStreamSource(stream).connect(capture);
  let closing;
  return {
    rate: context.sampleRate,
    // The port holds every batch until this is called, so the first words are not lost.
    listen(onSamples, onUnplugged) {
      capture.port.onmessage = ({ data }) => onSamples(data);
      stream.getAudioTracks()[0].onended = onUnplugged;
    },
    close() {
      stream.getTracks().forEach((track) => track.stop());
      closing ??= context.close();
    },
  };
}

// From 0 at -60 dB to 1 at full scale.
export function level(samples) {
  const peak = samples.reduce((most, sample) => Math.max(most, Math.abs(sample)), 1);
  return 1 + Math.log10(peak / 32768) / 3;
}
