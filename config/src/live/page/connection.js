/** A WebSocket with one message under way at a time. `ask` is rejected once the socket has closed. */
class Connection {
  static open() {
    return new Promise((resolve, reject) => {
      const socket = new WebSocket(`ws://${location.host}/${location.search}`);
      socket.onopen = () => resolve(new Connection(socket));
      socket.onclose = reject;
    });
  }

  constructor(socket) {
    this.socket = socket;
    socket.binaryType = "arraybuffer";
  }

  /** The answer has its arrays in `buffer`, from the offset `start` on. */
  ask(message) {
    return new Promise((resolve, reject) => {
      if (this.socket.readyState !== WebSocket.OPEN) reject(new Error("the socket has closed"));
      this.socket.onclose = reject;
      this.socket.onmessage = ({data}) => {
        const length = new DataView(data).getUint32(0, true);
        const answer = JSON.parse(new TextDecoder().decode(new Uint8Array(data, 4, length)));
        resolve({...answer, buffer: data, start: 4 + length});
      };
      this.socket.send(JSON.stringify(message));
    });
  }
}

/** The commands that wait to be sent. */
class Commands {
  constructor() {
    this.waiting = [];
    this.wake = () => {};
  }

  /** Resolves to the answer. A later value of a slider replaces an earlier one that still waits. */
  send(message) {
    const isReplaced = (other) =>
      ["set", "speed"].includes(message.do) && other.do === message.do && other.key === message.key;
    this.waiting = this.waiting.filter((entry) => !isReplaced(entry.message));
    return new Promise((resolve) => {
      this.waiting.push({message, resolve});
      this.wake();
    });
  }

  /** Adds a point to the stroke that waits, or starts another. */
  dab(brush, point) {
    const last = this.waiting.length > 0 ? this.waiting[this.waiting.length - 1].message : {};
    const continues = Object.keys(brush).every((key) => last[key] === brush[key]) && last.points.length < 64;
    if (continues) last.points.push(point);
    else this.send({...brush, points: [point]});
  }

  /** Waits for so many milliseconds, or until `wake` is called. */
  sleep(milliseconds) {
    return new Promise((resolve) => {
      this.wake = resolve;
      setTimeout(resolve, this.waiting.length > 0 ? 0 : milliseconds);
    });
  }
}

