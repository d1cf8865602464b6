"""Take files into a collection. A bad file is named with its reason, and the rest are kept."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath

from django.core.files.base import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count

from cogsite.errors import InputError
from cogsite.jobs.attempts import Attempt
from cogsite.jobs.queues import JobKind
from cogsite.locking import in_batches
from studies import files
from studies.grouping import Grouping, Place, read_set_table
from studies.imaging.archives import Entry, unpack
from studies.imaging.decoding import decode
from studies.imaging.limits import within_memory
from studies.lossless import store_lossless
from studies.models import Collection, Upload
from studies.stimuli import MAX_NAME_LENGTH, content_hash, free_name, store_stimulus

# What an upload makes of a file depends on what the collection holds, so two must not fill it at once.
UPLOAD = JobKind("upload", one_at_a_time=True)
TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx"}
SETS_PER_TRANSACTION = 100
KILLS_WORKERS = (
    "The worker stopped each time it read this image, most likely for lack of memory. "
    "Save a copy with fewer pixels."
)


def start_upload(
    *,
    collection: Collection,
    uploaded: Sequence[tuple[str, "File[bytes]"]],
    layout: str = Upload.Layout.SINGLE,
    table: "File[bytes] | None" = None,
) -> Upload:
    """Store (path, file) pairs and queue their import. `collection` may be unsaved."""
    if layout == Upload.Layout.TABLE and table is None:
        raise InputError("Choose the table that lists the sets.")
    if layout != Upload.Layout.TABLE and table is not None:
        raise InputError(f"To group images by a table, choose “{Upload.Layout.TABLE.label}”.")
    rows = read_set_table(table.read(), str(table.name)) if table is not None else []
    with files.storing(collection.project_id) as store:
        stored = [[path, store(file, ".upload")] for path, file in uploaded]
        with transaction.atomic():
            if collection.pk is None:
                collection.save()
            upload = collection.uploads.create(layout=layout, files=stored, table=rows)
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
        self.paths = [entry.path for entry in self._entries(self.problems)]
        self.grouping = Grouping(upload, self.paths)
        self.touched_sets: dict[str, None] = {}

    def run(self) -> None:
        for done, entry in enumerate(self._entries([])):
            self.attempt.report(done / len(self.paths))
            try:
                if self.upload.layout == Upload.Layout.SINGLE:
                    with self._reading(entry):
                        self._add_photograph(entry)
                elif entry.path.suffix.lower() not in TABLE_SUFFIXES:
                    self._add_to_sets(entry)
            except InputError as error:
                self.problems.append([str(entry.path), str(error)])
        for names in in_batches(self.touched_sets, SETS_PER_TRANSACTION):
            self._settle_sets(names)
        with self.attempt.finishing():
            files.delete_on_commit(stored for _, stored in self.upload.files)
            self.upload.files = []
            self.upload.problems = self.problems + self.grouping.problems
            self.upload.save()

    def _entries(self, problems: list[list[str]]) -> Iterator[Entry]:
        for path, stored in self.upload.files:
            with default_storage.open(stored) as file:
                try:
                    yield from unpack(path, file)  # type: ignore[arg-type]
                except InputError as error:
                    problems.append([path, str(error)])

    @contextmanager
    def _reading(self, entry: Entry) -> Iterator[None]:
        """Turns a lack of memory into this file's problem, also where the system kills the worker for it."""
        with within_memory(), self.attempt.handling(str(entry.path), too_deadly=KILLS_WORKERS):
            yield

    @contextmanager
    def _writing(self) -> Iterator[None]:
        # A revision run may be filling the collection too.
        with transaction.atomic():
            self.collection.lock()
            with self.attempt.writing():
                yield

    def _add_photograph(self, entry: Entry) -> None:
        data = entry.read()
        stimuli = self.collection.stimuli
        twin = stimuli.filter(content_hash=content_hash(data), set=None).first()
        if twin is None:
            self._add(data, entry.path)
        elif twin.name != str(entry.path)[-MAX_NAME_LENGTH:]:
            raise InputError(f"This is the same file as {twin.name}, which was kept.")

    def _add_to_sets(self, entry: Entry) -> None:
        places = self.grouping.places(entry.path)
        self.touched_sets |= dict.fromkeys(place.set for place in places)
        try:
            with self._reading(entry):
                data = entry.read()
                for place in places:
                    self._add_to_set(data, entry.path, place)
        except InputError:
            self.grouping.gaps.update({place.set: f"This set lacks {entry.path}." for place in places})
            raise

    def _add_to_set(self, data: bytes, path: PurePosixPath, place: Place) -> None:
        present = self.collection.stimuli.filter(set__name=place.set, condition=place.condition).first()
        if present is None and self.collection.stimuli.filter(set__name=place.set, examples__isnull=False):
            self.problems.append([str(path), f"Set “{place.set}” is a study’s example, so it cannot grow."])
        elif present is None:
            self._add(data, path, place)
        elif present.content_hash != content_hash(data):
            reason = f"Set “{place.set}” already has another image for “{place.condition}”: {present.name}."
            self.problems.append([str(path), reason])
            self.grouping.gaps[place.set] = f"Two images were given for “{place.condition}”."

    def _add(self, data: bytes, path: PurePosixPath, place: Place | None = None) -> None:
        decoded = decode(data)
        stimuli = self.collection.stimuli
        with files.storing(self.collection.project_id) as store:
            stimulus = store_stimulus(
                store,
                source=data,
                suffix=f".{decoded.format.lower()}",
                image=decoded.image,
                collection=self.collection,
            )
            if place:
                store_lossless(store, stimulus, source=data, image=decoded.image)
            with self._writing():
                stimulus.name = free_name(str(path), lambda name: stimuli.filter(name=name).exists())
                if place:
                    # A set stays out of studies until the whole upload shows that it is complete.
                    stimulus.set, _ = self.collection.sets.get_or_create(
                        name=place.set, defaults={"dropped": True, "note": "Its upload has not finished."}
                    )
                    stimulus.condition = place.condition
                    if stimulus.set.stimuli.filter(condition=place.condition).exists():
                        raise InputError(f"A revision run has just filled set “{place.set}”.")
                stimulus.save()

    def _settle_sets(self, names: list[str]) -> None:
        with self._writing():
            sets = self.collection.sets.filter(name__in=names).annotate(size=Count("stimuli")).order_by("pk")
            for stimulus_set in sets:
                note = ""
                if problem := stimulus_set.size_problem(stimulus_set.size):
                    note = f"This set {problem}"
                note = self.grouping.gaps.get(stimulus_set.name, note)
                if note:
                    self.problems.append([stimulus_set.name, f"{note} It is dropped for now."])
                # A set with no note was dropped by a researcher, and stays so.
                stimulus_set.dropped = bool(note) or (stimulus_set.dropped and not stimulus_set.note)
                stimulus_set.note = note
                stimulus_set.save()
