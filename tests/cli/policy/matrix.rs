//! Access matrices as spreadsheets save them.

use super::Setup;
use crate::check::{expected, graded, note_codes};

const POLICY: &str = "[[requirement]]\nkind = 'access-matrix'\nmatrix = 'rights.csv'\n";

fn with_matrix(policy: &str, matrix: impl AsRef<[u8]>) -> Setup {
    let setup = Setup::auction(policy);
    setup.folder.file("rights.csv", matrix);
    setup
}

#[test]
fn table_5_1_gives_table_5_2() {
    let setup = with_matrix(POLICY, ",H\nAuctionHost,\"read, write\"\nBidder,-\n");
    for classification in ["static", "dynamic"] {
        let (_, certificate) = setup.check(&["--classification", classification]);
        assert_eq!(graded(&certificate), graded(&expected("auction-highest-bid", classification)));
        assert!(certificate["policy"][1]["path"].as_str().unwrap().ends_with("rights.csv"));
    }
}

#[test]
fn every_way_to_save_it_gives_the_same() {
    let clean = "subject,H,Ticket\nAuctionHost,\"read, write\",rw\nBidder,,write\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{}", clean.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms: [&[u8]; 7] = [
        clean.as_bytes(),
        "\u{feff}sep=;\r\nRights, as of May;;\r\n;;\r\n;H;Ticket\r\nAuctionHost;read, write;R/W\r\n;;\r\nBidder;–;W\r\n".as_bytes(),
        b",,,\n,Who,h,TICKET,\n,auctionhost,READ+WRITE,Read and write,\n,BIDDER,none,w,\n",
        b"data,AuctionHost,Bidder\nH,rw,-\nTicket,rw,w",
        b"subject, H, Ticket\rAuctionHost, rw , rw\rBidder, -, w\r",
        b"H|Ticket|Subject|Notes\nrw|rw|AuctionHost|checked in May\n",
        &utf16,
    ];
    for form in forms {
        let breaches =
            with_matrix(POLICY, form).breaches(&["--classification", "static", "--criteria", "NoRead,WeakCond"]);
        let expected = [
            "access-matrix:H WeakCond H ReceiveStatus Branch2",
            "access-matrix:Ticket NoRead Ticket Bid",
            "access-matrix:Ticket NoRead Ticket ClaimTicket",
        ];
        assert_eq!(breaches, expected, "{}", String::from_utf8_lossy(form));
    }
}

#[test]
fn readers_may_be_neutral_and_what_is_left_out_is_noted() {
    let (_, certificate) = with_matrix(&format!("{POLICY}readers = 'neutral'"), ",H\nAuctionHost,read\n").check(&[]);
    assert_eq!(graded(&certificate), graded(&expected("auction-highest-bid", "static")));
    assert_eq!(note_codes(&certificate), ["not-in-matrix", "write-without-right", "labels-replaced"]);
}

#[test]
fn a_broken_matrix_is_refused_by_line_and_cause() {
    let faults = [
        (",H\n\nAuctionHost,raed\n", ":3", "\"raed\" is no right"),
        (",H\nAuctionHost,x\n", ":2", "\"x\" is no right"),
        (",H\nAuctionHost,read,write\n", ":2", "needs its quotes"),
        (",H\nAuctionHost,read\nBider,-\n", ":3", "the nearest is 'Bidder'"),
        (";H;Tiket\nAuctionHost;read;-\n", ":1", "the nearest is 'Ticket'"),
        ("Rights\n;Tiket\nAuctionHost;read\n", ":2", "the nearest is 'Ticket'"),
        (",H,H\nAuctionHost,read,-\n", ":1", "twice"),
        (",H\nBidder,read\nBidder,-\n", ":3", "disagree"),
        (",H\nBidder,-\n,read\n", ":3", "no name"),
        ("H,Ticket\nBidder,read,\n", ":1", "needs a first cell"),
        (",H\n", ":1", "no row follows"),
        ("", "", "no access matrix"),
        ("PK\u{3}\u{4}", "", "workbook"),
    ];
    for (matrix, line, cause) in faults {
        with_matrix(POLICY, matrix).assert_refused(&format!("rights.csv{line}"), cause);
    }
}
