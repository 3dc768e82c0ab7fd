"""Small collections written for these tests."""

import random
import subprocess
import sys

SUBJECTS = {
    "flight": "shock wave,boundary layer,wing,lift,supersonic,nozzle,drag,airfoil,turbulence,jet",
    "medicine": "blood pressure,insulin,heart failure,patient,dose,kidney,artery,clinic,therapy",
    "baking": "olive oil,sourdough starter,flour,oven,yeast,crust,butter,dough,loaf,salt",
}
FILLERS = ["the", "of", "and", "with", "in", "a", "study", "result", "method", "new"]


def topical_documents(count=150, seed=1):
    """Documents whose ids, such as "flight-3", tell their subject."""
    generator = random.Random(seed)
    documents = []
    for number in range(count):
        subject = list(SUBJECTS)[number % len(SUBJECTS)]
        terms = generator.sample(SUBJECTS[subject].split(","), 5)

        def sentence(terms=terms):
            pairs = [f"{generator.choice(terms)} {generator.choice(FILLERS)}" for _ in range(4)]
            return " ".join([*pairs, generator.choice(terms)]).capitalize() + "."

        documents.append(
            {
                "id": f"{subject}-{number}",
                "title": f"On {terms[0]} and {terms[1]}",
                "text": " ".join(sentence() for _ in range(4)),
                "year": 1990 + number % 30,
            }
        )
    return documents


def numbered(texts):
    return [{"id": str(number), "text": text} for number, text in enumerate(texts)]


def command(*arguments, **options):
    """Run `tercet` as a user would, in its own process."""
    line = [sys.executable, "-m", "tercet", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False, **options)
