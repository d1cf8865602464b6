"""The steps that every table goes through."""

from cogsite.common.wording import name_some
from cogsite.errors import InputError
from studies.tables import programs
from studies.tables.account import Account, Refusal
from studies.tables.declarations import Declarations, how
from studies.tables.finding import find_table
from studies.tables.prompts import add_prompts
from studies.tables.table import CHOOSES_ROWS, Table
from studies.tables.text import header_key
from studies.tables.verdicts import refuse_ignoring_verdicts
from studies.tables.wanted import IGNORE, Wanted


def read(data: bytes, *, name: str, wanted: Wanted, declared: Declarations | None = None) -> Table:
    """The rows that count, with the roles that were declared or that usual headers give. Raises Refusal."""
    declared = declared or Declarations()
    account = Account(name, roles=[role.name for role in wanted.roles], layouts=dict(wanted.layouts))
    try:
        written, cells = find_table(data, wanted, declared, account)
    except InputError as error:
        raise Refusal(str(error), account) from None
    with Table(written, cells, wanted, declared, account) as table:
        if declared.layout and declared.layout not in wanted.layouts:
            known = f"Choose from {name_some(list(wanted.layouts), 8)}" if wanted.layouts else "Give none"
            raise InputError(f"This kind of table has no layout “{declared.layout}”. {known}.")
        programs.leave_out_header_rows(table)
        if wanted.answers:
            add_prompts(table)
        _assign_declared(table)
        _assign_usual(table)
        _choose_rows(table)
        programs.recognise_program(table)
        if wanted.answers:
            programs.leave_out_non_answers(table)
            refuse_ignoring_verdicts(table)
    return table


def _assign_declared(table: Table) -> None:
    # A header's own entry outranks a pattern.
    for name, role in sorted(table.declared.roles.items(), key=lambda entry: "*" not in entry[0]):
        headers = table.matching(name)
        table.declared_columns.update(headers)
        table.declared_roles.update(headers)
        if role == IGNORE:
            table.ignore(headers, "as declared")
        elif table.wanted.role(role):
            table.roles.update(dict.fromkeys(headers, role))
        else:
            roles = ", ".join([*(each.name for each in table.wanted.roles), IGNORE])
            raise InputError(f"“{name}” cannot have the role “{role}”. The roles are: {roles}.")
    for each in table.wanted.roles:
        if not each.many and len(headers := table.columns(each.name)) > 1:
            raise InputError(f"Only one column can be the {each.name}, and {name_some(headers)} are.")


def _assign_usual(table: Table) -> None:
    by_key = {header_key(table.written[header]): header for header in reversed(table.undecided())}
    for role in table.wanted.roles:
        if role.many or table.column(role.name):
            continue
        usual = (by_key[key] for key in role.keys if key in by_key)
        if header := next((each for each in usual if each not in table.roles), None):
            table.assign(header, role.name)
    for role in table.wanted.roles:
        if role.required and not role.many and not table.column(role.name):
            raise no_column(table, role.name)


def no_column(table: Table, role: str) -> InputError:
    return InputError(
        f"{table.name} has no column named “{role}”. The closest row to a header has {table.listing()}. "
        f"Say which column is the {role}{how('column', f'HEADER={role}')}, or name the columns in one row, "
        "separated by commas, semicolons or tabs."
    )


def _choose_rows(table: Table) -> None:
    declared, everything = table.declared, table.cells
    table.leave_out(table.on_lines(declared.drop_lines), "declared by line")
    for rules, keep in ((declared.keep_rows, True), (declared.drop_rows, False)):
        for name, values in rules.items():
            header = table.matching(name)[0]
            table.declared_columns.add(header)
            if header not in table.roles:
                table.ignore([header], CHOOSES_ROWS)
            cells = everything[header].str.casefold()
            present = set(cells)
            if absent := [value for value in values if value.casefold() not in present]:
                raise InputError(
                    f"{table.name} has no row where “{header}” is “{absent[0]}”. "
                    f"That column holds {name_some(list(everything[header].unique()), 8)}."
                )
            role = table.wanted.role(table.roles[header])
            # An unused column with a value for each few rows may well hold ids.
            personal = role.personal if role else len(present) > 8
            which = "" if personal else f" being {'other than ' * keep}{name_some(values)}"
            chosen = cells.isin([value.casefold() for value in values])
            table.leave_out(chosen != keep, f"declared by “{header}”{which}")
