// Recording from the microphone, and playback.

import { Endpointer, measureLevels } from "./endpoint.js";

// Resolves to a recording when the speaker has finished, or `done` is aborted.
export async function record(done, showLevel) {
  // The browser's filters blur consonants, and the recogniser copes with noise by itself.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio });
  const context = new AudioContext();
  try {
    const recorder = new MediaRecorder(stream);
    const recorded = next(recorder, "dataavailable");
    const endpointer = new Endpointer();
    recorder.start();
    done.addEventListener("abort", () => recorder.stop());
    await measureLevels(context.createMediaStreamSource(stream), (level) => {
      if (endpointer.feed(level) || done.aborted) recorder.stop();
      showLevel(endpointer.loudness);
    });
    return (await recorded).data;
  } finally {
    for (const track of stream.getTracks()) track.stop();
    await context.close();
  }
}

// Plays the parts of an MP3 file, as they come if the browser can, and resolves at its end.
export async function play(audio, parts, signal) {
  const streams = window.MediaSource?.isTypeSupported("audio/mpeg");
  const source = streams ? new MediaSource() : await collect(parts);
  URL.revokeObjectURL(audio.src);
  audio.src = URL.createObjectURL(source);
  signal.addEventListener("abort", () => audio.pause());
  await Promise.all([audio.play(), streams && feed(source, parts), next(audio, "ended", signal)]);
}

async function collect(parts) {
  const all = [];
  for await (const part of parts) all.push(part);
  return new Blob(all, { type: "audio/mpeg" });
}

async function feed(source, parts) {
  await next(source, "sourceopen");
  const buffer = source.addSourceBuffer("audio/mpeg");
  for await (const part of parts) {
    buffer.appendBuffer(part);
    await next(buffer, "updateend");
  }
  source.endOfStream();
}

function next(target, type, signal) {
  return new Promise((resolve) => target.addEventListener(type, resolve, { once: true, signal }));
}
