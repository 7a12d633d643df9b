// Finding the end of speech, against the noise floor and not a fixed loudness.

// In seconds.
const FRAME = 0.03;
const MIN_SPEECH = 0.18;
const FLOOR_WINDOW = 3;
const MAX_DURATION = 28;
// In dB.
const SILENT = -100; // a microphone gives zeros while it starts
const MIN_FLOOR = -75;
const QUIET_OVER_FLOOR = 3;

const QUIET_SHARE = 0.35; // of the way from the floor to the speech's peaks
const SMOOTHING = 5; // frames, whose median ignores a click or a drop of rain
// When to end, by how far the peaks rise over the floor. A slight rise may be a passing car, or
// speech whose soft words are lost in the noise, so it gets more time.
const RULES = [
  { rise: 12, quiet: 1.2, earliest: 0 },
  { rise: 5, quiet: 1.8, earliest: 4 },
  { rise: -Infinity, quiet: 1.8, earliest: 8 },
];

const countFrames = (seconds) => Math.round(seconds / FRAME);
const sort = (levels) => [...levels].sort((a, b) => a - b);

// Follows the levels of a recording. Each frame judges all of it afresh, so a speaker who starts
// at once is found as soon as a pause shows the floor.
export class Endpointer {
  #recent = [];
  #levels = [];
  seconds = 0;
  loudness = 0; // over the floor, from 0 to 1

  // Takes a frame's level, and returns whether the recording should end.
  feed(level) {
    this.seconds += FRAME;
    if (level < SILENT && !this.#levels.length) return this.seconds > RULES.at(-1).earliest;
    this.#recent = [...this.#recent, level].slice(-SMOOTHING);
    const levels = this.#levels;
    levels.push(sort(this.#recent)[this.#recent.length >> 1]);
    const latest = sort(levels.slice(-countFrames(FLOOR_WINDOW)));
    const floor = Math.max(MIN_FLOOR, latest[Math.floor(latest.length / 5)]);
    const rise = (sort(levels).at(-countFrames(MIN_SPEECH)) ?? floor) - floor;
    const threshold = floor + Math.max(QUIET_OVER_FLOOR, QUIET_SHARE * rise);
    const rule = RULES.find((each) => rise > each.rise);
    const quiet = levels.slice(-countFrames(rule.quiet)).every((each) => each < threshold);
    this.loudness = Math.min(1, Math.max(0, (level - floor) / 25));
    return (quiet && this.seconds > rule.earliest) || this.seconds > MAX_DURATION;
  }
}

// Calls `onLevel` for each frame of `source`. Road noise lies mostly below the band of speech, and
// hiss above it.
export async function measureLevels(source, onLevel) {
  const { context } = source;
  await context.audioWorklet.addModule(new URL("meter.js", import.meta.url));
  const meter = new AudioWorkletNode(context, "meter", {
    channelCount: 1,
    channelCountMode: "explicit",
    processorOptions: { seconds: FRAME },
  });
  meter.port.onmessage = ({ data }) => onLevel(data);
  source
    .connect(new BiquadFilterNode(context, { type: "highpass", frequency: 250 }))
    .connect(new BiquadFilterNode(context, { type: "lowpass", frequency: 3500 }))
    .connect(meter)
    .connect(context.destination); // it puts out silence
}
