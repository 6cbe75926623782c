export default {
  "refusal.other": "That did not work. Please try again.",
};
