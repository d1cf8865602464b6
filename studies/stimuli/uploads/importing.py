"""Take files into a collection. A bad file is named with its reason, and the rest are kept."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import PurePosixPath
from typing import Any

from django.core.files.base import File
from django.core.files.storage import default_storage
from django.db import transaction

from cogsite.common.locking import in_batches
from cogsite.errors import InputError
from cogsite.jobs.attempts import Attempt
from cogsite.jobs.queues import JobKind
from studies.models import Collection, Stimulus, StimulusSet, Upload
from studies.stimuli import corrections
from studies.stimuli.images import MAX_NAME_LENGTH, content_hash, folded, free_name, settle, store_stimulus
from studies.stimuli.imaging.archives import Entry, is_zip, unpack
from studies.stimuli.imaging.decoding import decode
from studies.stimuli.imaging.limits import within_memory
from studies.stimuli.names import Corrections
from studies.stimuli.uploads import upload_problems
from studies.stimuli.uploads.grouping import Grouping, Place
from studies.stimuli.uploads.set_tables import SetTable
from studies.storage import files

# What an upload makes of a file depends on what the collection holds, so two must not fill it at once.
UPLOAD = JobKind("upload", one_at_a_time=True)
SETS_PER_TRANSACTION = 30
KILLS_WORKERS = (
    "The worker stopped each time it read this image, most likely for lack of memory. "
    "Save a copy with fewer pixels."
)
# The headings of an upload's notes.
REPLACED = "Replaced the earlier image"
GROWN = "Added to a set that was complete without it"
NAMED_BY_FOLDERS = "Taken as separate sets, since they lie in different folders"
NUMBERED = "Added beside another image of the same name"

Uploaded = Sequence[tuple[str, "File[bytes]"]]


def start_upload(
    *,
    collection: Collection,
    uploaded: Uploaded,
    layout: str = Upload.Layout.SINGLE,
    table: SetTable | None = None,
    image_names: Corrections | None = None,
    by: str = "",
) -> Upload:
    """Store (path, file) pairs and queue their import. `collection` may be unsaved."""
    if layout != Upload.Layout.TABLE:
        if table is not None:
            raise InputError(f"To group images by a table, choose “{Upload.Layout.TABLE.label}”.")
        return _queue(collection, uploaded, by, layout=layout)
    if table is None:
        raise InputError("Choose the table that lists the sets.")
    from_table = {"table": table.rows, "account": table.account.kept(), "image_names": image_names or {}}
    return _queue(collection, uploaded, by, layout=layout, **from_table)


def start_replacement(*, image: Stimulus, file: "File[bytes]", by: str) -> Upload:
    """Queue a new image for this one's place. If the file is bad, the old image stays."""
    if is_zip(PurePosixPath(str(file.name))):
        raise InputError("Choose one image, not a zip.")
    corrections.refuse_over(corrections.obstacles_to_replacing(image))
    return _queue(
        image.collection, [(str(file.name), file)], by, layout=Upload.Layout.SINGLE, replaces=image.pk
    )


def _queue(collection: Collection, uploaded: Uploaded, by: str, **fields: Any) -> Upload:
    with files.storing(collection.project_id) as store:
        stored = [[path, store(file, ".upload")] for path, file in uploaded]
        with transaction.atomic():
            if collection.pk is None:
                collection.save()
            upload = collection.uploads.create(files=stored, by=by, **fields)
            upload.job = UPLOAD.enqueue(collection.job_subject, "Upload", upload=upload.pk)
            upload.save()
    return upload


@UPLOAD.handler
def import_upload(attempt: Attempt) -> None:
    _Import(attempt, Upload.objects.get(pk=attempt.job.parameters["upload"])).run()


class _Import:
    """Each image is committed alone, and one that is already there is passed over, so a retry resumes."""

    def __init__(self, attempt: Attempt, upload: Upload) -> None:
        self.attempt = attempt
        self.upload = upload
        self.collection = upload.collection
        self.problems: list[list[str]] = []
        self.paths = [str(entry.path) for _, entry in self._entries(self.problems)]
        self.grouping = Grouping(upload, lambda: self._entries([]))
        # The digests of the files met so far: for places in sets, and of single photographs.
        self.given: dict[Place, str] = {}
        self.met: set[str] = set()
        # The files that sets were waiting for, as earlier uploads named them.
        self.arrived: list[str] = []

    def run(self) -> None:
        try:
            self._import()
        except Exception:
            # So that a cancelled or failed upload still tells what it had found.
            self._record()
            raise
        self._record()
        sent = [path for path, _ in self.upload.files]
        upload_problems.resolve_earlier(self.upload, [*sent, *self.paths, *self.arrived])
        with self.attempt.finishing():
            files.delete_on_commit(stored for _, stored in self.upload.files)
            Upload.objects.filter(pk=self.upload.pk).update(files=[])

    def _import(self) -> None:
        for name in self.grouping.named_by_folders:
            self._note(NAMED_BY_FOLDERS, name)
        for done, (_, entry) in enumerate(self._entries([])):
            self.attempt.report(done / len(self.paths))
            try:
                self._take(entry)
            except InputError as error:
                self.problems.append([str(entry.path), str(error)])
        for names in in_batches(self.grouping.expected, SETS_PER_TRANSACTION):
            with self._writing():
                self._settle_sets(names)

    def _record(self) -> None:
        # Unless another worker has taken the job over since.
        own = Upload.objects.filter(pk=self.upload.pk, job__attempt=self.attempt.job.attempt)
        own.update(
            problems=self.problems + self.grouping.problems,
            notes={heading: list(dict.fromkeys(names)) for heading, names in self.upload.notes.items()},
            matches=self.grouping.matches,
            dismissed=False,
        )

    def _note(self, heading: str, name: str) -> None:
        self.upload.notes.setdefault(heading, []).append(name)

    def _entries(self, problems: list[list[str]]) -> Iterator[tuple[str, Entry]]:
        for path, stored in self.upload.files:
            zip_name = stored if is_zip(PurePosixPath(path)) else ""
            with default_storage.open(stored) as file:
                try:
                    yield from ((zip_name, entry) for entry in unpack(path, file))  # type: ignore[arg-type]
                except InputError as error:
                    problems.append([path, str(error)])

    @contextmanager
    def _reading(self, entry: Entry) -> Iterator[bytes]:
        """Turns a lack of memory into this file's problem, also where the system kills the worker for it."""
        with within_memory(), self.attempt.handling(str(entry.path), too_deadly=KILLS_WORKERS):
            yield entry.read()

    @contextmanager
    def _writing(self, outer: AbstractContextManager[None] | None = None) -> Iterator[None]:
        # A revision run may be filling the collection too.
        with outer or transaction.atomic():
            self.collection.lock()
            with self.attempt.writing():
                yield

    def _take(self, entry: Entry) -> None:
        if self.upload.replaces:
            with self._reading(entry) as data:
                self._take_replacement(data, entry.path, self.upload.replaces)
        elif self.upload.layout == Upload.Layout.SINGLE:
            with self._reading(entry) as data:
                self._take_photograph(data, entry.path)
        elif places := self.grouping.places(entry.path):
            with self._reading(entry) as data:
                for place in places:
                    self._take_member(data, entry.path, place)

    def _take_replacement(self, data: bytes, path: PurePosixPath, replaced: int) -> None:
        if old := self.collection.stimuli.filter(pk=replaced).first():
            if old.content_hash == content_hash(data):
                raise InputError(f"This is the same file as {old.name}.")
            self._replace(old, data, path)
        elif not self.collection.stimuli.filter(from_upload=self.upload.pk).exists():
            raise InputError("The image that this was to replace has been deleted or replaced since.")

    def _take_photograph(self, data: bytes, path: PurePosixPath) -> None:
        digest = content_hash(data)
        twin = self.collection.stimuli.filter(content_hash=digest, set=None).first()
        if twin is None:
            if ["", "", digest] not in self.upload.withdrawn:
                self._add(data, path)
        elif twin.name != str(path)[-MAX_NAME_LENGTH:] and (
            digest in self.met or twin.from_upload != self.upload.pk
        ):
            raise InputError(f"This is the same file as {twin.name}, which was kept.")
        self.met.add(digest)

    def _take_member(self, data: bytes, path: PurePosixPath, place: Place) -> None:
        digest, condition = content_hash(data), folded(place.condition)
        members = self.collection.stimuli.filter(set__name=place.set)
        present = members.filter(condition=place.condition).first()
        if present and self.given.get(place, digest) != digest:
            reason = f"Set “{place.set}” already has another image for “{place.condition}”: {present.name}."
            self.problems.append([str(path), reason])
            with self._writing():
                settle(
                    self._set(place.set),
                    faults={condition: f"Two images were given for “{place.condition}”."},
                )
            return
        if present and present.content_hash == digest:
            # It settles which of two images was meant.
            if present.set and condition in present.set.faults:
                with self._writing():
                    settle(self._set(place.set), filled=place.condition)
        elif [*place, digest] in self.upload.withdrawn:
            self.grouping.expected[place.set].pop(condition, None)
        elif present:
            self._replace(present, data, path)
        elif members.filter(examples__isnull=False):
            self.grouping.expected[place.set].pop(condition, None)
            self.problems.append([str(path), f"Set “{place.set}” is a study’s example, so it cannot grow."])
        else:
            self._add(data, path, place)
        self.given[place] = digest

    @contextmanager
    def _storing(self, data: bytes, *, in_set: bool) -> Iterator[Stimulus]:
        decoded = decode(data)
        with files.storing(self.collection.project_id) as store:
            yield store_stimulus(
                store,
                source=data,
                suffix=f".{decoded.format.lower()}",
                image=decoded.image,
                lossless=in_set,
                collection=self.collection,
                from_upload=self.upload.pk,
            )

    def _free_name(self, name: str, *, freed: str = "") -> str:
        return free_name(
            name, lambda each: each != freed and self.collection.stimuli.filter(name=each).exists()
        )

    def _add(self, data: bytes, path: PurePosixPath, place: Place | None = None) -> None:
        with self._storing(data, in_set=bool(place)) as stimulus, self._writing():
            stimulus.name = self._free_name(str(path))
            if not place:
                stimulus.save()
                if stimulus.name != str(path)[-MAX_NAME_LENGTH:]:
                    self._note(NUMBERED, stimulus.name)
                return
            stimulus.set, stimulus.condition = self._set(place.set), place.condition
            if stimulus.set.stimuli.filter(condition=place.condition).exists():
                raise InputError(f"A revision run has just filled set “{place.set}”.")
            stimulus.save()
            self._settle(stimulus.set, filled=place.condition)
        before = self.grouping.stored.get(place.set)
        if (
            before
            and len(before.digests) >= StimulusSet.MIN_SIZE
            and folded(place.condition) not in before.known
        ):
            self._note(GROWN, stimulus.name)

    def _replace(self, old: Stimulus, data: bytes, path: PurePosixPath) -> None:
        if (old.from_upload or 0) > self.upload.pk:
            raise InputError(f"A later upload has given another image for {old.name}, which was kept.")
        if obstacles := corrections.obstacles_to_replacing(old):
            raise InputError(f"This cannot replace {old.name}. {' '.join(obstacles)}")
        with (
            self._storing(data, in_set=bool(old.set_id)) as new,
            self._writing(corrections.correcting(self.collection)),
        ):
            if not (current := self.collection.stimuli.filter(pk=old.pk).first()):
                raise InputError(f"{old.name}, which this was to replace, has just been deleted.")
            # Tables and later uploads go by its name.
            stem = old.name.removesuffix(PurePosixPath(old.name).suffix)
            new.name = self._free_name(stem + path.suffix if path.suffix else old.name, freed=old.name)
            corrections.replace(current, new, by=self.upload.by)
            if new.set:
                self._settle(new.set, filled=new.condition)
        self._note(REPLACED, old.name)

    def _set(self, name: str) -> StimulusSet:
        return self.collection.sets.get_or_create(name=name)[0]

    def _settle(self, stimulus_set: StimulusSet, filled: str = "") -> None:
        """A set waits for all that this upload has for it, so one that stops half-way leaves none kept."""
        present = set(map(folded, stimulus_set.stimuli.values_list("condition", flat=True)))
        expected = self.grouping.expected.get(stimulus_set.name, {})
        faults = {
            each: StimulusSet.LACKS.format(file) for each, file in expected.items() if each not in present
        }
        if doubt := self.grouping.doubts.get(stimulus_set.name):
            faults[StimulusSet.AS_A_WHOLE] = doubt
        if filled and (awaited := stimulus_set.awaited_file(folded(filled))):
            self.arrived.append(awaited)
        settle(stimulus_set, faults=faults, filled=filled)

    def _settle_sets(self, names: list[str]) -> None:
        sets = self.collection.sets
        # A folder with no readable file must still remember what it lacks. A table says so each time.
        if self.upload.layout != Upload.Layout.TABLE:
            whole = (name for name in names if len(self.grouping.expected[name]) >= StimulusSet.MIN_SIZE)
            sets.bulk_create(
                (StimulusSet(collection=self.collection, name=name) for name in whole), ignore_conflicts=True
            )
        for stimulus_set in sets.filter(name__in=names):
            self._settle(stimulus_set)
            if stimulus_set.dropped and stimulus_set.note:
                self.problems.append(upload_problems.set_problem(stimulus_set))
