// Shows one bet to a person, as the table's history replays it.

import { Api, patiently } from "../common/api.js";
import { byId, show } from "../common/dom.js";
import { t, useCurrencies, useLanguage } from "../common/language.js";
import { readRecord } from "../table/recall/record.js";
import { replay } from "../table/recall/replay.js";

const link = new URLSearchParams(location.hash.slice(1));

async function read() {
  const api = new Api(link.get("token"));
  const [bet, { currencies }] = await Promise.all([readRecord(api, link.get("bet")), patiently(() => api.get("/currencies"))]);
  useCurrencies(currencies);
  return replay(bet);
}

const refused = ({ status }) => (status === 401 ? t("recall.link_expired") : t("recall.link_wrong"));

addEventListener("hashchange", () => location.reload());
await useLanguage(link.get("lang"));
document.title = t("recall.page_title");
show(byId("bet"), await read().catch(refused));
