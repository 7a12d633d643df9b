// An audio worklet that posts the level of each frame, in dB of full scale.
// It counts samples, so a busy page cannot stretch or shorten a pause.

registerProcessor(
  "meter",
  class extends AudioWorkletProcessor {
    constructor({ processorOptions }) {
      super();
      this.length = Math.round(processorOptions.seconds * sampleRate);
      this.energy = this.count = 0;
    }

    process([[samples = new Float32Array(128)]]) {
      for (const sample of samples) {
        this.energy += sample * sample;
        if (++this.count < this.length) continue;
        this.port.postMessage(10 * Math.log10(this.energy / this.count + 1e-12));
        this.energy = this.count = 0;
      }
      return true;
    }
  },
);
