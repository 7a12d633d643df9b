// Recording from the microphone, and playback.

const TICK = 50; // all in milliseconds
const END_SILENCE = 1200;
const MAX_DURATION = 28000;
const SPEECH_LEVEL = 0.01; // root mean square, of full scale

// Resolves to a recording when the speaker falls quiet, or `done` is aborted.
export async function record(done, showLevel) {
  // The browser's filters blur consonants, and the recogniser copes with noise by itself.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio });
  const context = new AudioContext();
  const analyser = new AnalyserNode(context);
  context.createMediaStreamSource(stream).connect(analyser);
  const recorder = new MediaRecorder(stream);
  const samples = new Float32Array(analyser.fftSize);
  const start = performance.now();
  let lastSpeech = Infinity;
  const timer = setInterval(() => {
    analyser.getFloatTimeDomainData(samples);
    const level = Math.hypot(...samples) / Math.sqrt(samples.length);
    const now = performance.now();
    if (level > SPEECH_LEVEL) lastSpeech = now;
    showLevel(Math.min(1, 8 * level));
    const ended = now - lastSpeech > END_SILENCE || now - start > MAX_DURATION;
    if (done.aborted || ended) recorder.stop();
  }, TICK);
  recorder.start();
  const { data } = await next(recorder, "dataavailable");
  clearInterval(timer);
  for (const track of stream.getTracks()) track.stop();
  await context.close();
  return data;
}

// Plays an MP3 response, streaming it if the browser can, and resolves at its end.
export async function play(audio, response, signal) {
  const streams = window.MediaSource?.isTypeSupported("audio/mpeg");
  const source = streams ? new MediaSource() : await response.blob();
  URL.revokeObjectURL(audio.src);
  audio.src = URL.createObjectURL(source);
  signal.addEventListener("abort", () => audio.pause());
  await Promise.all([audio.play(), streams && feed(source, response), next(audio, "ended", signal)]);
}

async function feed(source, response) {
  await next(source, "sourceopen");
  const buffer = source.addSourceBuffer("audio/mpeg");
  const reader = response.body.getReader();
  for (let part; !(part = await reader.read()).done; ) {
    buffer.appendBuffer(part.value);
    await next(buffer, "updateend");
  }
  source.endOfStream();
}

function next(target, type, signal) {
  return new Promise((resolve) => target.addEventListener(type, resolve, { once: true, signal }));
}
