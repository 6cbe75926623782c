export default {
  "refusal.other": "Det lykkedes ikke. Prøv igen.",
};
