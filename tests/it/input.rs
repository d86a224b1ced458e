//! Files of positions as people and their tools write them, through the real binary.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;

use crate::common::{Ran, command, finish, run};

fn probe(flags: &str, file: impl AsRef<[u8]>) -> Ran {
    run(&mut command(Path::new("."), &format!("probe --json --outcome-only {flags} -")), file.as_ref())
}

/// Each line of output as its position, or as `!` if it is a refusal, with spaces between.
fn positions(ran: &Ran) -> String {
    let position = |line: &serde_json::Value| match line.get("position") {
        Some(rows) => rows.to_string().replace(['[', ']'], ""),
        None => "!".to_owned(),
    };
    ran.lines().iter().map(position).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_reads(flags: &str, file: impl AsRef<[u8]>, expected: &str) {
    let ran = probe(flags, &file);
    let context = format!("{}\n{}{}", String::from_utf8_lossy(file.as_ref()), ran.stdout, ran.stderr);
    let status = if expected.contains('!') { 2 } else { 0 };
    assert_eq!((positions(&ran).as_str(), ran.status), (expected, Some(status)), "{context}");
}

#[test]
fn files_without_a_header_give_the_clean_files_positions() {
    let files: [&[u8]; 13] = [
        b"5,3,2\n3,1\n",
        b"Chomp positions, to check\n\nposition\n5,3,2\n3,1",
        b"Chomp positions, to check\n5,3,2\n3,1",
        b"Chomp positions\n5 3 2\n3 1",
        b"My three positions\n5, 3, 2\n3, 1",
        b"[Draft 2] positions\n5,3,2\n[Draft 2] positions\n3,1",
        b"12x12 positions\n5 3 2  # N\n  # next\n3 1#N\n",
        b"Pr\xfcfung\n# caf\xe9\n5,3,2\n3,1 # \xe9\n",
        b"\"# a, b\",,\n5,3,2\n,,\n3,1,\n",
        b"position,,\n5,3,2\n3,1,\n",
        b"{\"position\":[5,3,2],\"note\":\"a # b\"}\n{\"cells\":4, \"position\": \"3,1\"}\n",
        b"# a b c\n5.000000000000000000e+00 3.000000000000000000e+00 2.0e+00\n3.0e+00 1.0e+00 0.0e+00\n",
        b"5+3+2\n3 + 1\n",
    ];
    files.iter().for_each(|file| assert_reads("", file, "5,3,2 3,1"));
    assert_reads("--notation picture", "Two bars\n# the first\nX####\n###\n##\n\n#\nX##\n", "5,3,2 3,1");
    assert_reads("--notation chocoholic", "my own little book\n3311 P20 -7 0\n211\n", "4,2,2 3,1");
    assert_reads("--notation poison-last", "1,2,3\n1,3\n", "3,2,1 3,1");
}

#[test]
fn a_header_says_which_columns_hold_the_position() {
    let files: [&[u8]; 24] = [
        b"sep=;\nrow 1;row 2;row 3\n5;3;2\n3;1;\n",
        b"a\tb\tc\n5\t3\t2\n3\t1\t\n",
        b"id,p,q,r,outcome\n9,5,3,2,N\n8,3,1,0,N\n",
        b"0,1,2\n5,3,2\n3,1,0\n",
        b",0,1,2\n9,5,3,2\n8,3.0,1.0,\n",
        b"Unnamed: 0.1,Unnamed: 0,0,1,2\n9,9,5,3,2\n8,8,3,1,0\n",
        b"   0  1  2\n9  5  3  2\n8  3  1  0\n",
        b"\"\",\"V1\",\"V2\",\"V3\"\n\"9\",5,3,2\n\"8\",3,1,0\n",
        b"\"V1\" \"V2\" \"V3\"\n\"9\" 5 3 2\n\"8\" 3 1 0\n",
        b"\"V1\",\"V2\",\"V3\"\n\"9\",5,3,2\n\"8\",3,1,0\n",
        b"V1\tV2\tV3\n1\t5\t3\t2\n2\t3\t1\t0\n",
        b"\"position\"\n\"1\" \"5,3,2\"\n\"2\" \"3,1\"\n",
        b"\"position\" \"note\"\n\"1\" \"5,3,2\" \"a \\\" b\"\n\"2\" \"3,1\" NA\n",
        b"#,a,b,c\n9,5,3,2\n8,3,1,0\n",
        b"Made by,Ann\nDate,today\nrow_0,row_1,row_2,x,y\n5,3,2,1,1 # a, b\n# next\n3,1,0,0,0\n",
        b"row_0,row_1,row_2,cells,best_row\n5,3,2,8,0\nrow_0,row_1,row_2,cells,best_row\n3,1,0,4,0\n",
        b"id,Position,note\n9,\"5,3,2\",\"see #2, later\"\n8,\"(3, 1)\",caf\xe9\n",
        b"note,position\nsee #2,5 3 2\n\"one\r\n\r\n# two\r\n7\r\n\"\"three\"\"\",3+1\r\n",
        b"position,row_0,row_1,row_2\n\"5,3,2\",5,3,2\n\"3,1\",3,1,0\n",
        b"top row,middle row,bottom row\n5,3,2\n3,1,0\n",
        b"```csv\nrow_2,note,row_0,row_1\n2,x,5,3\n0,y,3,1\n```\n",
        b"| a | b | c |\n| --- | --- | --- |\n| 5 | 3 | 2 |\n| 3 | 1 | 0 |\n",
        b"a;b;c\n5,0;3,0;2,0\n3,0;1,0;0,0\n",
        b"a,b,c,,\n5,3,2,,\n3,1,0\n",
    ];
    files.iter().for_each(|file| assert_reads("", file, "5,3,2 3,1"));
    for empty in ["row_0,row_1\n", "# none\n", ""] {
        assert_reads("", empty, "");
        assert_eq!(probe("", empty).stderr, "chomp: standard input has no position\n");
    }
}

#[test]
fn an_ambiguous_header_is_refused_once_with_columns_that_work() {
    let cases = [
        ("a,b,c,z\n5,3,2,1\n3,1,0,0\n", "a,b,c"),
        ("n,p,q,r\n9,5,3,2\n8,3,1,0\n", "p,q,r"),
        ("row_2,row_3,row_4\n5,3,2\n3,1,0\n", "row_2,row_3,row_4"),
        ("x1,x2,x3,y1,y2\n5,3,2,1,1\n3,1,0,0,0\n", "x1,x2,x3"),
        ("position,row_0,row_1,row_2\n-,5,3,2\n-,3,1,0\n", "row_0,row_1,row_2"),
        ("id,Long Side,it's,\"a,b\"\n1,5,3,2\n2,3,1,0\n", "longside,its,ab"),
        (",2,3,4\n9,5,3,2\n8,3,1,0\n", "2,3,4"),
        ("id,1,2,3\n9,5,3,2\n8,3,1,0\n", "1,2,3"),
        ("len,len,len\n5,3,2\n3,1,0\n", "len,len,len"),
        ("name,bar\nfirst,\"5,3,2\"\nsecond,\"3,1\"\n", "bar"),
        ("bar,my note,by\n\"5,3,2\",\"see\n7\n\",me\n\"3,1\",,me\n", "bar"),
        ("\"one\" \"two\" \"three\"\n\"9\" 5 3 2\n\"8\" 3 1 0\n", "one,two,three"),
        ("id position\n1 5,3,2\n2 3,1\n", "position"),
    ];
    for (file, columns) in cases {
        let ran = probe("", file);
        ran.fails(2, &format!("--columns {columns}\n"));
        assert_eq!((ran.stdout.as_str(), ran.stderr.lines().count()), ("", 1), "{file}");
        assert_reads(&format!("--columns {columns}"), file, "5,3,2 3,1");
    }
    probe("", "Chomp positions\n3 1\n").fails(2, "start it with \"# \"");
    assert_reads("", "# Chomp positions\n3 1\n", "3,1");
}

#[test]
fn columns_are_taken_in_the_order_given_and_must_exist() {
    assert_reads("--columns B,a", "A title\na,b,c\n1,3,9\n", "3,1");
    assert_reads("--columns a,b", "# id,a,b\n9,3,1\n", "3,1");
    assert_reads("--columns bar", "bar\n3,1\n", "3,1");
    assert_reads("--columns 0,1 --notation poison-last", "0,1\n1,3\n", "3,1");
    probe("--columns a,z", "a,b,c\n3,1,0\n").fails(2, "has no column \"z\"");
    probe("--columns a,b", "3,1\n").fails(2, "no header");
    crate::common::chomp(Path::new("."), "probe --columns 3,3,1,1 4x4").fails(2, "--notation columns");
}

#[test]
fn a_record_with_the_wrong_fields_is_refused_alone() {
    assert_reads("", "a,b,c,cells\n5,3,2,10\n4,2\n4,2,2,8,0\n3,1,0,4\n4,2,2", "5,3,2 ! ! 3,1 !");
    assert_reads("", "position,plies\n4,2,7\n\"3,1\",4\n", "! 3,1");
    assert_reads("", "a,b\n1,1,1\n3,1\n", "! 3,1");
    assert_reads("", "\"a\" \"b\"\n\"9\" 3 1\n\"8\" 3\n", "3,1 !");
    assert_reads("", "a,b\nn/a,1\n,1\n\"1,000\",0\n#VALUE!,1\n", "! ! ! !");
    assert_reads("", "position,row_0,row_1\n1,1,0\n2,2,1\n", "1 !");
    let text = run(&mut command(Path::new("."), "probe -"), b"position,note\n1,\"a\nb\"\n\n2\n");
    text.fails(2, "line 5: the record has 1 of 2 fields");
}

#[test]
fn lists_are_read_as_programs_print_and_wrap_them() {
    let files = [
        "(5, 3, 2)\n(1,)\n",
        "[[5, 3, 2], [1]]\n",
        "[(5, 3, 2), (1,)]\n",
        "{(5, 3, 2), (1,)}\n",
        "[(5, 3, 2),\n (1,)]\n",
        "[\n  [\n    5,\n    3,\n    2\n  ],\n  [\n    1\n  ]\n]\n",
        "[[5 3 2]\n [1 0 0]]\n",
        "[5 3\n 2]\n[1]\n",
        "[[5. 3. 2.]\n [1. 0. 0.]]\n",
        "array([[5, 3, 2],\n       [1, 0, 0]], dtype=int32)\n",
        "Out[7]: [array([5, 3, 2]), array([1])]\n",
        "[(np.int64(5), np.int64(3), np.int64(2)), (np.int64(1),)]\n",
        "Out[1]= {{5, 3, \n \n>    2}, {1}}\n",
        "{{5, 3, 0\\\n2}, {1}}\n",
        "[ [ 5, 3, 2 \n   ], [ 1 ] ]\n",
        "[5,3,2], [1].\n",
        "[[[5, 3^{1}, 2]], [[1]]]  # by size\n",
    ];
    files.iter().for_each(|file| assert_reads("", file, "5,3,2 1"));
    assert_reads("", "[4], [2], [1]\n", "4 2 1");
    assert_reads("--notation columns", "[[3, 1], [1, 1]]\n", "2,1,1 2");
    assert_eq!(positions(&crate::common::chomp(Path::new("."), "probe --json [[5,3,2],[1]] (2,)")), "5,3,2 1 2");
    let long = format!("[{}[2, 1]]\n3,1\n", "[10, 9], ".repeat(30_000));
    assert_reads("", long, &format!("{}2,1 3,1", "10,9 ".repeat(30_000)));
}

#[test]
fn a_line_that_is_no_position_is_refused_alone() {
    let lines = [
        "0x5",
        "5x0",
        "1,2,3",
        "4,2,two",
        "(4,2,2",
        "(4,2,2]",
        "(4,2,2) best (1,1)",
        "[((4,2,2), 7, (1,1))]",
        "[[1 0], ..., [9 8]]",
        "[9 8 ... 2 1]",
        "[[1, 2]]",
        "#VALUE!,1",
        "CCBBA76411 P39 54 7",
        "X###",
        "{\"input\":\"3,5\"}",
        "{\"position\":\"0x5\"}",
        "[{\"position\":[4,2,2],\"best\":[1,1]}]",
    ];
    for line in lines {
        assert_reads("", format!("{line}\n3,1\n{line}\n"), "! 3,1 !");
    }
    assert_reads("", "4,2\nthe end\n", "4,2 !");
}

#[test]
fn what_would_spoil_the_lines_after_it_ends_the_file() {
    let cases = [
        ("position,note\n1,ok\n2,\"open\n3,more\n", "1", "line 3: a quote is never closed"),
        ("[[1],\n [2, 1],\n [3,", "1 2,1", "line 1: a bracket is never closed"),
        ("a,b,n1\n1,0,1\nid,a,b\n9,3,1\n", "1", "line 3: this is the header of another"),
        ("{\n  \"best\": [1, 1]\n}\n", "", "`jq -c .`"),
        ("[\n{\"position\": [2, 1]}\n]\n", "", "`jq -c '.[]'`"),
        ("hello\n", "", "not a row length"),
    ];
    for (file, answered, message) in cases {
        let ran = probe("", file);
        ran.fails(2, message);
        assert_eq!(positions(&ran), answered, "{file}");
    }
}

#[test]
fn an_endless_record_or_position_is_refused_before_it_ends() {
    for start in ["position,note\n1,\"open\n", "[[4,\n", "[\n"] {
        let mut child = command(Path::new("."), "probe -").spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(start.as_bytes()).unwrap();
        let more = "1,\n".repeat(1000);
        assert!((0..1000).any(|_| stdin.write_all(more.as_bytes()).is_err()), "{start}");
        finish(child).fails(2, "longer than 65536 bytes");
    }
}

#[test]
fn a_record_or_an_item_is_answered_before_the_next_comes() {
    for start in ["a,b\n2,1\n", "a,b\r2,1\r", "position,note\n\"2,1\",\"a\nb\"\n", "[[2, 1],\n", "A title\n2,1\n"] {
        let mut child = command(Path::new("."), "probe --outcome-only -").spawn().unwrap();
        let (mut stdin, mut line) = (child.stdin.take().unwrap(), String::new());
        stdin.write_all(start.as_bytes()).unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        assert!(line.starts_with("2,1 P"), "{start}: {line}");
        drop(stdin);
        child.wait().unwrap();
    }
}

#[test]
fn a_bar_with_an_empty_side_is_refused_by_every_command() {
    for args in ["probe 0x5", "probe 5x0 --notation columns", "replay 5x0", "play 0x5 --notation picture"] {
        crate::common::chomp(Path::new("."), args).fails(2, "at least one row and one column");
    }
}

#[test]
fn a_number_with_a_thousands_separator_is_refused_wherever_it_is_written() {
    let commands = [
        "probe 1,000",
        "probe 3x1,000",
        "probe 3x1 000",
        "probe [[1,000]]",
        "probe --sum 1,000 nim:3",
        "play 12,000",
        "replay 2x9 1,000",
        "export 3x8 --shape a,1,000",
        "chart take --take 1,050",
    ];
    for args in commands {
        let ran = crate::common::chomp(Path::new("."), args);
        ran.fails(2, "no thousands separator");
        assert_eq!(ran.stdout, "", "{args}");
    }
    assert_reads("", "1,000\n1 000\n{\"position\":\"1,000\"}\n200,100\n", "! ! ! 200,100");
    assert_reads("", "a;b\n1,000;\n200 100;\n200;100\n", "! ! 200,100");
}

#[test]
fn a_header_that_may_name_sizes_or_cells_is_refused_whole() {
    for names in ["m,n", "n,m", "M,N", "x,y", "i,j", "w,h", "rows,cols", "width,height", "dim1,dim2"] {
        for file in [format!("{names}\n3,2\n5,4\n"), format!("Bars\nid,{names}\n9,3,2\n8,5,4\n").replace(',', ";")] {
            let ran = probe("", &file);
            ran.fails(
                2,
                &format!("such as 3x2 on each line, with no header. If they are row lengths, add --columns {names}\n"),
            );
            assert_eq!((ran.stdout.as_str(), ran.stderr.lines().count()), ("", 1), "{file}");
            assert_reads(&format!("--columns {names}"), file, "3,2 5,4");
        }
    }
    for file in ["m,n\n2,3\n", "m n\n3 2\n", "x,y,z\n3,2,1\n", "| m | n |\n| - | - |\n| 3 | 2 |\n"] {
        probe("", file).fails(2, "may be the sides of bars");
    }
    probe("", "a,b\n2,1\nm,n\n3,2\n").fails(2, "line 3: this is the header of another");
    assert_reads("", "m,n,position\n3,2,3x2\n", "2,2,2");
}

#[test]
fn columns_that_were_inferred_are_named() {
    let file = "id,p,q,outcome\n9,3,2,P\n8,3,1,N\n";
    assert_eq!(
        probe("", file).stderr,
        "chomp: line 1: reading positions from the columns p,q; --columns chooses others\n"
    );
    assert_eq!(probe("--columns p,q", file).stderr, "");
    assert!(probe("", "id,Shape\n9,3x2\n").stderr.contains("from the column Shape;"));
    assert!(probe("", "0,1,2,3,4,5,6,7,8\n2,1,0,0,0,0,0,0,0\n").stderr.contains("from the 9 columns 0 to 8;"));
}

#[test]
fn input_that_is_not_text_gets_one_refusal_with_none_of_its_bytes() {
    let dir = crate::common::with_tables(&["3x4"]);
    let text = "SECRET\n2,1\n".repeat(20);
    let after = |magic: &[u8]| [magic, b"\x15\x00\n", text.as_bytes(), b"\x00\xff\n"].concat();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    gzip.write_all(text.as_bytes()).unwrap();
    let files = [
        (gzip.finish().unwrap(), "`gzip -dc FILE`"),
        (zstd::encode_all(text.as_bytes(), 0).unwrap(), "`zstd -dc FILE`"),
        (after(b"\xfd7zXZ"), "`xz -dc FILE`"),
        (after(b"PAR1"), "Parquet file; convert it to CSV"),
        (after(b"PK\x03\x04"), "save the sheet as CSV"),
        (std::fs::read(dir.path().join("3x4.chomp")).unwrap(), "name a table with -t"),
        (text.encode_utf16().flat_map(u16::to_le_bytes).collect(), "save it as text in UTF-8"),
    ];
    for (index, (file, advice)) in files.iter().enumerate() {
        // Books are unpacked from the first two formats.
        let commands = ["probe -", "probe --json -", "play --json", "verify 3x4.chomp --book -"];
        for args in &commands[..if index < 2 { 3 } else { 4 }] {
            let ran = run(&mut command(dir.path(), args), file);
            ran.fails(2, advice);
            assert_eq!(ran.stderr.matches("chomp: ").count(), 1, "{args}: {}", ran.stderr);
            assert!(!(ran.stdout.clone() + &ran.stderr).contains("SECRET"), "{args}: {}", ran.stdout);
            assert!(ran.stdout.is_empty() || args.starts_with("verify"), "{args}: {}", ran.stdout);
        }
    }
    let late = format!("a,b\n{}\0\n", "2,1\n".repeat(50_000));
    probe("", late).fails(2, "it is not text");
}
