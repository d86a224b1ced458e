//! Publishing tables, and reading them in parts from a folder and from a host.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::common::{chomp, in_dir, limited, names_in, run, with_tables};
use serde_json::Value;

fn shell(dir: &Path, script: &str) -> String {
    let ran = run(in_dir(Command::new("sh"), dir).args(["-c", script]), b"");
    assert_eq!(ran.status, Some(0), "{script}: {}{}", ran.stdout, ran.stderr);
    ran.stdout
}

#[test]
fn a_folder_passes_sha256sum_is_rejoined_by_cat_and_has_a_true_index() {
    let dir = with_tables(&["13x13", "8x10 -o my&table"]);
    let (dir, site) = (dir.path(), &dir.path().join("out/site"));
    let printed = chomp(dir, "publish 13x13.chomp my&table --to out/site --part-size 20K --json").lines();
    assert_eq!(
        names_in(site).join(" "),
        "13x13.chomp.001 13x13.chomp.002 13x13.chomp.003 13x13.openings.jsonl 8x10.chomp 8x10.openings.jsonl \
         SHA256SUMS index.json"
    );
    assert_eq!(shell(site, "sha256sum -c SHA256SUMS").matches(": OK").count(), 7);
    shell(site, "cat 13x13.chomp.* | cmp - ../../13x13.chomp && cmp 8x10.chomp '../../my&table'");
    assert!(fs::metadata(site.join("13x13.chomp.001")).unwrap().len() < 20 << 10);

    let index: Value = serde_json::from_slice(&fs::read(site.join("index.json")).unwrap()).unwrap();
    assert_eq!(index["tables"].as_array().unwrap(), &printed);
    let (entry, openings) = (&printed[0], |args| chomp(dir, &format!("openings 13x13.chomp --json {args}")));
    assert_eq!(entry["digest"], chomp(dir, "info 13x13.chomp --json").json()["digest"]);
    assert_eq!(entry["sha256"], shell(dir, "sha256sum 13x13.chomp")[..64]);
    assert_eq!(entry["multiple_openings"].as_array().unwrap(), &openings("--multiple").lines());
    assert_eq!(&entry["full_bar"], openings("").lines().last().unwrap());
    assert_eq!(fs::read_to_string(site.join("13x13.openings.jsonl")).unwrap(), openings("").stdout);
}

#[test]
fn nothing_is_written_or_lost_unless_all_can_be_published() {
    let dir = with_tables(&["13x13", "15x15"]);
    let (dir, site) = (dir.path(), &dir.path().join("site"));
    let mut damaged = fs::read(dir.join("13x13.chomp")).unwrap();
    damaged[30_000] ^= 1;
    fs::write(dir.join("bad.chomp"), damaged).unwrap();
    chomp(dir, "publish 13x13.chomp bad.chomp --to site").fails(1, "bad.chomp: block");
    chomp(dir, "publish 13x13.chomp 13x13 --to site").fails(2, "would both be 13x13.chomp");
    chomp(dir, "publish 13x13.chomp --to . --force --part-size 20K").fails(2, "one of the tables to publish");
    chomp(dir, "publish 13x13.chomp --to site --part-size 2").fails(2, "at least 1K");
    assert_eq!(names_in(dir), ["13x13.chomp", "15x15.chomp", "bad.chomp"]);

    for (size, files) in [("10K", 5), ("30K", 2), ("1M", 1), ("20K", 3)] {
        let args = format!("publish 13x13.chomp --to site --part-size {size} --json");
        assert_eq!(chomp(dir, &format!("{args} --force")).json()["files"].as_array().unwrap().len(), files);
        assert_eq!(names_in(site).len(), files + 3);
        chomp(dir, &args).fails(2, "add --force");
    }
    chomp(dir, "publish site --to site --force").fails(2, "one of the tables to publish");
    chomp(dir, "publish site --to joined --json").json();
    shell(dir, "cmp joined/13x13.chomp 13x13.chomp");

    // Its hundreds of parts must not all be open at once.
    chomp(dir, "publish 15x15.chomp --to many --part-size 1K --json").json();
    run(&mut limited(dir, "-n 64", "verify many --no-mmap --json"), b"").json();
}

#[test]
fn every_way_of_naming_parts_gives_the_whole_tables_answers_and_names_a_bad_part() {
    let dir = with_tables(&["14x14"]);
    let (dir, site) = (dir.path(), dir.path().join("site"));
    chomp(dir, "publish 14x14.chomp --to site --part-size 40K --json").json();
    let served = site.clone();
    let host = crate::mock::Host::new(move |asked| {
        match asked.path.strip_suffix("?key=1").map(|path| fs::read(served.join(&path[1..]))) {
            Some(Ok(file)) => crate::mock::part(&file, &asked.range, ""),
            _ => crate::mock::reply("404 Not Found", "", 0, b""),
        }
    });
    let ask = |args: &str, name: &str| run(&mut crate::mock::command(dir, &format!("{args} -t {name}")), b"");
    let url = |name| format!("http://{}/{name}?key=1", host.address);
    let names = ["site", "site/14x14.chomp", "site/14x14.chomp.001", &url("14x14.chomp"), &url("14x14.chomp.001")];
    for args in ["probe 13x14 14,12,9,9,4,1 --moves --json", "export --only p --no-best", "openings --json"] {
        let expected = ask(args, "14x14.chomp").stdout;
        assert!(expected.len() > 1000 && names.iter().all(|name| ask(args, name).stdout == expected), "{args}");
    }
    ask("info", &url("15x15.chomp")).fails(1, "15x15.chomp: the host answers 404 Not Found; check the URL\n");

    let third = site.join("14x14.chomp.003");
    fs::write(&third, &fs::read(&third).unwrap()[1..]).unwrap();
    names.iter().for_each(|name| ask("verify", name).fails(1, "14x14.chomp.003: it has 40958 bytes"));
    fs::copy(site.join("14x14.chomp.002"), &third).unwrap();
    names.iter().for_each(|name| ask("verify", name).fails(1, "checksum"));
    fs::remove_file(third).unwrap();
    names
        .iter()
        .for_each(|name| ask("verify", name).fails(1, "14x14.chomp.003 is missing; put all 4 parts in one place"));
}
