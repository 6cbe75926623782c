// Links, salts and cards, as docs/shoe.md derives them.

import { fromHex, joined, sha256, toHex, utf8 } from "./bytes.js";

const [LINK_TAG, SALT_TAG, CARD_TAG] = ["link", "salt", "card"].map((name) => utf8(`sabot/${name}/v1`));
const ONE_DECK = [..."SHDC"].flatMap((suit) => [..."A23456789TJQK"].map((rank) => rank + suit));
const HMAC_RANGE = 1n << 256n;

export const NO_BEACON = new Uint8Array(32);

export const linkBefore = (link) => sha256(LINK_TAG, link);

// Links 0 to `position`, from the one at `position`. Link 0 is the commitment.
export async function chainTo(link, position) {
  const links = [link];
  while (links.length <= position) links.push(await linkBefore(links.at(-1)));
  return links.reverse();
}

export const saltOf = (commitment, seedHashes) => sha256(SALT_TAG, commitment, fromHex(seedHashes.join("")));

export class Shoe {
  drawn = 0;

  constructor(decks, salt) {
    this.cards = Array(decks).fill(ONE_DECK).flat();
    this.salt = salt;
  }

  get left() {
    return this.cards.length - this.drawn;
  }

  async draw(link, beacon = NO_BEACON) {
    const key = await crypto.subtle.importKey("raw", link, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
    const left = BigInt(this.left);
    for (let attempt = 0; ; attempt++) {
      const mac = await crypto.subtle.sign("HMAC", key, joined([CARD_TAG, this.salt, beacon, [attempt]]));
      const x = BigInt(`0x${toHex(new Uint8Array(mac))}`);
      if (x >= HMAC_RANGE - (HMAC_RANGE % left)) continue;
      const [here, there] = [this.drawn, this.drawn + Number(x % left)];
      [this.cards[here], this.cards[there]] = [this.cards[there], this.cards[here]];
      return this.cards[this.drawn++];
    }
  }
}
