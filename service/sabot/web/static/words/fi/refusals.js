export default {
  "refusal.other": "Toiminto ei onnistunut. Yritä uudelleen.",
};
