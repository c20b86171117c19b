"""A second or two of ordinary Python: JSON, regular expressions, sorting and recursion."""

import json
import re


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def main():
    rows = [{"id": i, "name": f"row {i * 7919 % 10007}"} for i in range(20000)]
    total = 0
    for _ in range(20):
        text = json.dumps(rows)
        total += len(re.findall(r"row \d+3", text))
        total += sorted(json.loads(text), key=lambda row: row["name"])[0]["id"]
        total += fibonacci(27)
    print(total)


main()
