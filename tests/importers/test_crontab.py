import pytest

from simsched.importers import import_crontab
from simsched.scenario import InputError, dump_yaml


def test_jobs_keep_their_fields_and_zones_and_never_catch_up(write):
    text = "# nightly\nMAILTO=''\n30  2 * * Mon-Fri /opt/load.sh\nCRON_TZ=Asia/Tokyo\n@daily report\n@reboot warm-up\n"
    imported = import_crontab(write("crontab", text))
    assert imported.data["defaults"]["catch_up"] == "none"
    assert imported.data["tasks"] == {
        "load": {"schedule": "30 2 * * Mon-Fri"},
        "report": {"schedule": "@daily", "timezone": "Asia/Tokyo"},
    }
    assert any("@reboot" in note and "line 6" in note for note in imported.notes)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("root cd / && run-parts --report /etc/cron.hourly", "cron.hourly"),
        ("www-data /usr/bin/php -f /srv/cron.php >/dev/null 2>&1", "cron"),
        ("deploy ~/bin/rotate", "rotate"),
        ("root test -x /usr/sbin/logwatch && /usr/sbin/logwatch --mail", "logwatch"),
        ("cd /app; MODE=live nice -n 10 python3.11 etl.py | mail ops", "etl"),
        ("flock -n /tmp/a.lock timeout 5m ./sync.sh", "sync"),
        ("find /tmp -mtime +7 -delete", "find"),
        ("backup --full", "backup"),
        ("sh -c '/opt/täglich.sh'", "täglich"),
    ],
)
def test_a_task_is_named_after_the_program_that_does_the_work(write, command, name):
    assert list(import_crontab(write("crontab", f"0 1 * * * {command}")).data["tasks"]) == [name]


def test_one_program_on_several_lines_gives_several_tasks(write):
    text = "@daily ./manage.py clean\n@hourly ./manage.py index\n@weekly ./manage.py index\n"
    assert list(import_crontab(write("crontab", text)).data["tasks"]) == [
        "manage_clean",
        "manage_index",
        "manage_index_2",
    ]


def test_commands_are_not_copied_and_their_waits_are_listed(write):
    imported = import_crontab(write("crontab", "@daily sleep 60; flock /tmp/a.lock dump --password=hunter2"))
    assert "hunter2" not in dump_yaml(imported.data) + str(imported)
    assert [note[-6:] for note in imported.notes if note.startswith("Left out")] == [": dump", ": dump"]


def test_a_folder_gives_a_group_for_each_file(write):
    write("cron.d/web", "CRON_TZ=Asia/Tokyo\n@daily root /bin/a")
    imported = import_crontab(write("cron.d/db", b"CRON_TZ=Asia/Tokyo\r\n# f\xfcr\r\n@daily root /bin/b\r\n").parent)
    assert imported.data["tasks"] == {"b": {"group": "db"}, "a": {"group": "web"}}
    assert imported.data["timezone"] == "Asia/Tokyo"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n61 * * * * a", "line 2: '61 "),
        ("0 1 * * *", "line 1.*then a command"),
        ("task,schedule\n", "not a crontab line"),
        ("CRON_TZ=Mars\n", "unknown time zone"),
        ("0~30 1 * * * a", "at random"),
        ("# nothing\n", "no timed jobs"),
    ],
)
def test_a_fault_is_named_with_its_line(write, text, message):
    with pytest.raises(InputError, match=message):
        import_crontab(write("crontab", text))


@pytest.mark.parametrize("fields", ["0 0 2 * * *", "0 0 2 * * ?", "0 30 2 * * MON-FRI", "0 2 * * * 2027"])
def test_a_sixth_time_field_is_not_taken_for_the_command(write, fields):
    with pytest.raises(InputError, match="a sixth time field"):
        import_crontab(write("crontab", f"{fields} load\n"))


def test_inline_code_names_no_task(write):
    line = "0 */12 * * * root perl -e 'sleep int(rand(600))' && renew -q\n"
    assert list(import_crontab(write("crontab", line)).data["tasks"]) == ["renew"]
