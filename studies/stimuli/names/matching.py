"""A name is matched only if it can mean one image, and no other name has as good a claim to that."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice

from cogsite.errors import InputError
from studies.stimuli.names.corrections import Corrections, qualified
from studies.stimuli.names.matches import ALIKE, DOUBTFUL, JOINED, NO_MATCH, PARTED, SAME, Matches, NameMatch
from studies.stimuli.names.spellings import SpellingIndex, alike, bare

_CANDIDATES = 5


def match_names(
    names: Iterable[str],
    images: Iterable[str],
    corrections: Corrections | None = None,
    *,
    shared: bool = False,
) -> Matches:
    """Which of `images` each name means. With `shared`, several spellings may mean the same one."""
    own, known = list(dict.fromkeys(names)), {image: image for image in images}
    by_hand = _by_hand({"": own}, corrections or {})[""]
    rows = _match("", own, known, by_hand, shared=shared)
    return Matches(tuple(rows.get(name) or NameMatch("", name, "", NO_MATCH) for name in own))


def join_names(
    tables: Mapping[str, Sequence[str]],
    corrections: Corrections | None = None,
    *,
    separate: bool = False,
    exact: bool = False,
) -> tuple[dict[str, list[str]], Matches]:
    """Each table's names, changed so that an image has the name that the first table to hold it gave it.

    Only corrections join names if `separate`, and only they and equal names if `exact`.
    """
    by_hand = _by_hand(dict(islice(tables.items(), 1, None)), corrections or {})
    known: dict[str, str] = {}
    joined, rows = {}, list[NameMatch]()
    for table, names in tables.items():
        own = by_hand.get(table, {})
        open_names = [
            name for name in names if name in own or (not separate and (not exact or name in known))
        ]
        matched = _match(table, open_names, known, own) if known else {}
        rows += matched.values()
        found = {name: row.same_as for name, row in matched.items()}
        joined[table] = [
            found.get(name) or (qualified(table, name) if separate or name in known else name)
            for name in names
        ]
        # Only a later table looks these up.
        if len(joined) < len(tables):
            for name, image in zip(names, joined[table], strict=True):
                known.setdefault(name, image)
                known.setdefault(image, image)
    return joined, Matches(tuple(rows))


def _by_hand(tables: Mapping[str, Sequence[str]], corrections: Corrections) -> dict[str, dict[str, str]]:
    """The corrections for each table's names. One that spells a name out overrides one with a *."""
    applied: dict[str, dict[str, str]] = {table: {} for table in tables}
    present = {table: dict.fromkeys(names) for table, names in tables.items()} if corrections else {}

    def apply(key: str, same_as: str) -> bool:
        reached = False
        for table, names in present.items():
            pairs = _expanded(key.removeprefix(qualified(table, "")), same_as, names)
            applied[table] |= pairs
            reached |= bool(pairs)
        return reached

    for key, same_as in sorted(corrections.items(), key=lambda pair: "*" not in pair[0]):
        # People write the two names in either order.
        if not (apply(key, same_as) or apply(same_as, key)):
            where = "the table does not have" if "" in tables else "no data set after the first has"
            raise InputError(f"A match is given for “{key}”, but {where} that name.")
    return applied


def _expanded(pattern: str, same_as: str, names: Collection[str]) -> dict[str, str]:
    if pattern in names:
        return {pattern: same_as}
    start, star, end = pattern.partition("*")
    if not star:
        return {}
    rests = {name: name.removeprefix(start) for name in names if name.startswith(start)}
    return {
        name: same_as.replace("*", rest.removesuffix(end))
        for name, rest in rests.items()
        if rest.endswith(end)
    }


def _match(
    table: str,
    names: Sequence[str],
    known: Mapping[str, str],
    by_hand: Mapping[str, str],
    *,
    shared: bool = False,
) -> dict[str, NameMatch]:
    """All but the names that are like none. `known` leads from each spelling met so far to its image."""
    sought = {name: spelling for name in names if (spelling := by_hand.get(name, name))}
    unknown = {name: spelling for name, spelling in sought.items() if spelling not in known}
    stems = dict(zip(unknown, bare(unknown.values()), strict=True))
    near = _by_stem(known, set(stems.values()))
    if not (near or by_hand) and all(known.get(name, name) == name for name in names):
        # As in most tables, each name is an image's own or is like none.
        return {name: NameMatch(table, name, name, SAME) for name in names if name in known}
    index = SpellingIndex(spelling for spellings in near.values() for spelling in spellings)
    spellings_of = defaultdict(list)
    for spellings in near.values():
        for spelling in spellings:
            spellings_of[known[spelling]].append(spelling)

    claims: dict[str, list[tuple[int, str]]] = defaultdict(list)
    doubts: dict[str, list[str]] = {}
    for name, spelling in sought.items():
        if name not in stems:
            distance, closest = 0, [spelling]
        elif not (closest := near.get(stems[name], [])):
            continue
        elif len(closest) == 1 and closest[0].rpartition(".")[0] == spelling:
            # A table that leaves out the extensions needs no index.
            distance = 1
        else:
            distance, closest = index.closest(spelling)
        images = list(dict.fromkeys(map(known.__getitem__, closest)))
        # 1.jpg may have been joined with a/1.jpg already, and then b/1.jpg cannot join them.
        if len(images) == 1 and (
            not distance or all(each in closest or alike(spelling, each) for each in spellings_of[images[0]])
        ):
            claims[images[0]].append((-1 if name in by_hand else distance, name))
        elif images:
            doubts[name] = images
    found: dict[str, str] = {}
    for image, rivals in claims.items():
        winners = _winners(image, rivals, shared=shared)
        found |= dict.fromkeys(winners, image)
        doubts |= {name: [image] for _, name in rivals if name not in winners}
    # Such as cat.png beside cat.jpg, where that has no other match.
    taken = set(found.values())
    spare = {
        stem: free
        for stem, spellings in near.items()
        if (free := [known[each] for each in spellings if known[each] not in taken])
    }

    def row(name: str) -> NameMatch:
        if name in found:
            how = SAME if found[name] == name else JOINED if name in by_hand else ALIKE
            return NameMatch(table, name, found[name], how)
        if name not in sought:
            return NameMatch(table, name, "", PARTED)
        if name in by_hand:
            fault = "could be several images. Give its whole name" if name in doubts else "is not there"
            raise InputError(f"“{name}” is matched with “{by_hand[name]}”, which {fault}.")
        candidates = (doubts.get(name) or spare[stems[name]])[:_CANDIDATES]
        return NameMatch(table, name, "", DOUBTFUL, tuple(dict.fromkeys(candidates)))

    return {
        name: row(name)
        for name in names
        if name in found or name in doubts or name in by_hand or name not in sought or stems[name] in spare
    }


def _by_stem(spellings: Collection[str], stems: Collection[str]) -> dict[str, list[str]]:
    near = defaultdict(list)
    for spelling, stem in zip(spellings, bare(spellings), strict=True) if stems else ():
        if stem in stems:
            near[stem].append(spelling)
    return dict(near)


def _winners(image: str, rivals: list[tuple[int, str]], *, shared: bool) -> list[str]:
    """Of the names that claim an image, each with its distance from it, which is -1 by hand."""
    if len(rivals) == 1:
        return [rivals[0][1]]
    best = min(rivals)[0]
    closest = [name for distance, name in rivals if distance == best]
    if shared:
        free = [name for distance, name in rivals if distance >= 0]
        fullest = max(free, key=len, default="")
        if all(alike(name, fullest) for name in free):
            return [name for _, name in rivals]
    if best >= 0:
        return closest if len(closest) == 1 else []
    if len(closest) > 1 and not shared:
        raise InputError(f"“{closest[0]}” and “{closest[1]}” are both matched with “{image}”. Keep one.")
    return closest
