// The table's sounds, made in the browser. The choice to turn them off is remembered.

import { byId } from "../common/dom.js";
import { remember, remembered } from "./launch.js";

// Each note is [start in seconds, length in seconds, pitch in hertz, volume, whether it is noise].
const SOUNDS = {
  chip: [[0, 0.03, 3200, 0.5, true], [0, 0.05, 2300, 0.05], [0.055, 0.03, 4200, 0.3, true]],
  placed: [[0, 0.04, 2600, 0.4, true], [0.05, 0.04, 3400, 0.3, true], [0.1, 0.12, 660, 0.05]],
  card: [[0, 0.13, 1500, 0.35, true], [0.11, 0.04, 500, 0.4, true]],
  shuffle: Array.from({ length: 16 }, (_, at) => [at * 0.04, 0.035, 1400 + 60 * at, 0.25, true]),
  result: [[0, 0.25, 392, 0.06]],
  win: [523, 659, 784, 1047].map((pitch, at) => [at * 0.09, 0.4, pitch, 0.07]),
};

export class Sound {
  #isOn = remembered("sound", "localStorage") ?? true;
  #context = null;
  #noise = null;

  constructor() {
    const button = byId("sound");
    button.setAttribute("aria-pressed", this.#isOn);
    button.onclick = () => {
      button.setAttribute("aria-pressed", (this.#isOn = !this.#isOn));
      remember("sound", this.#isOn, "localStorage");
      this.#wake();
      this.play("chip");
    };
    // A browser lets a page start sound only from a tap or a key.
    addEventListener("click", () => this.#wake(), true);
  }

  #wake() {
    if (!this.#isOn || !window.AudioContext) return;
    this.#context ??= new AudioContext();
    if (this.#context.state !== "running") this.#context.resume().catch(() => {});
  }

  #source(pitch, isNoise) {
    const context = this.#context;
    if (!isNoise) return Array(2).fill(new OscillatorNode(context, { type: "triangle", frequency: pitch }));
    if (!this.#noise) {
      this.#noise = context.createBuffer(1, Math.round(context.sampleRate / 4), context.sampleRate);
      this.#noise.copyToChannel(Float32Array.from({ length: this.#noise.length }, () => 2 * Math.random() - 1), 0);
    }
    const source = new AudioBufferSourceNode(context, { buffer: this.#noise });
    return [source, source.connect(new BiquadFilterNode(context, { type: "bandpass", frequency: pitch, Q: 1.5 }))];
  }

  play(name) {
    const context = this.#context;
    if (!this.#isOn || !context || document.hidden) return;
    for (const [delay, length, pitch, volume, isNoise] of SOUNDS[name]) {
      const [[source, output], level, at] = [this.#source(pitch, isNoise), new GainNode(context), context.currentTime + delay];
      level.gain.setValueAtTime(volume, at);
      level.gain.exponentialRampToValueAtTime(0.001, at + length);
      output.connect(level).connect(context.destination);
      source.start(at);
      source.stop(at + length);
    }
  }
}
