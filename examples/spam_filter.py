"""A spam filter that gives its reasons, and learns from a correction."""

from naivete import NaiveBayes

SPAM = [
    "Win free prizes now",
    "Claim your free cash prize today",
    "Cheap loans, click now to claim",
    "Lucky winner, claim your reward",
]
HAM = [
    "Are we still on for lunch today",
    "The meeting moved to Monday",
    "Can you send me the report",
    "Lunch after the meeting sounds good",
]
model = NaiveBayes(plain=True).fit(SPAM + HAM, ["spam"] * len(SPAM) + ["ham"] * len(HAM))

for message in ("Claim a free reward", "Send me the meeting notes", "Free cake now"):
    words = model.explain([message]).top(2)["value"]
    print(f"{model.predict_one(message)}: {message!r}, because of {' and '.join(words)}")

model.partial_fit(["Free cake in the kitchen now", "Cake for the team"], ["ham", "ham"])
print(f"After a correction, {model.predict_one('Free cake now')}: 'Free cake now'")
