// The server's time. It runs on the browser's steady timer, so setting the device's clock does not move it.

const JUMP_MS = 2000;

export class Clock {
  #offset = 0;
  #deviceOffset = Date.now() - performance.now();

  get now() {
    return Math.round(performance.now() + this.#offset);
  }

  set(serverNow) {
    this.#offset = serverNow - performance.now();
  }

  // Takes the time of something that has happened already.
  notBefore(ms) {
    if (this.now < ms) this.set(ms);
  }

  // The steady timer may stop while the device sleeps. From here that looks like a change of the device's clock, so
  // only the server can say which it was. True once for each jump.
  hasJumped() {
    const before = this.#deviceOffset;
    this.#deviceOffset = Date.now() - performance.now();
    return Math.abs(this.#deviceOffset - before) > JUMP_MS;
  }
}
