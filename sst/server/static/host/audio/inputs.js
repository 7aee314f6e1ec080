// Asks the browser for a microphone or a tab's audio, and says why when it will not give one.

export const INSECURE =
  "Browsers capture audio only over HTTPS or on localhost, and this page is on neither. " +
  "Open it on the server's own machine, or start the server with HTTPS. A file still works.";

const MICROPHONE_FAULTS = {
  NotAllowedError: "The microphone is blocked. Allow it with the icon beside the address, and in the system's privacy settings.",
  NotFoundError: "No microphone was found. Plug one in, and try again.",
  OverconstrainedError: "That microphone is no longer connected. Choose another.",
  NotReadableError: "The microphone cannot be opened. Another program may be using it.",
};
const TAB_FAULTS = {
  NotAllowedError: "No tab was shared. The choice was cancelled, or the system does not let this browser record the screen.",
  NotReadableError: "That tab or screen cannot be captured. Choose another.",
};

export const release = ({ stream }) => stream.getTracks().forEach((track) => track.stop());

const explain = (faults, what) => (error) => {
  throw new Error(faults[error.name] ?? `${what} cannot be captured: ${error.message}`);
};

// Beside a tab, the echo of its sound would be heard twice. Alone, a loudspeaker is part of the room.
async function openMicrophone(device, echoCancellation) {
  const audio = { echoCancellation, ...(device && { deviceId: { exact: device } }) };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch(explain(MICROPHONE_FAULTS, "The microphone"));
  return { stream, loss: "The microphone was disconnected." };
}

async function openTab() {
  if (!navigator.mediaDevices.getDisplayMedia) {
    throw new Error("This browser cannot share a tab's audio. Chrome and Edge on a computer can.");
  }
  const wishes = {
    video: { displaySurface: "browser", frameRate: 1 }, // never used, but there is no audio without it
    audio: { echoCancellation: false, noiseSuppression: false, autoGainControl: false },
    selfBrowserSurface: "exclude",
    systemAudio: "include",
  };
  const stream = await navigator.mediaDevices.getDisplayMedia(wishes).catch(explain(TAB_FAULTS, "The tab"));
  if (stream.getAudioTracks().length) return { stream, loss: "The tab is no longer shared." };
  release({ stream });
  throw new Error("That was shared without its audio. Choose a tab, and switch on “Also share tab audio”. Chrome and Edge offer it.");
}

// `kind` is "microphone", "tab" or "both". Each input has a `stream`, and what to say at its `loss`.
export async function openInputs({ kind, device }) {
  if (!navigator.mediaDevices) throw new Error(INSECURE);
  const inputs = [];
  try {
    // The tab first, while the click that allows it still counts.
    if (kind !== "microphone") inputs.push(await openTab());
    if (kind !== "tab") inputs.push(await openMicrophone(device, kind === "both"));
  } catch (error) {
    inputs.forEach(release);
    throw error;
  }
  return inputs;
}
