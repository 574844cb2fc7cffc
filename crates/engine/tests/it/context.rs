//! The code beyond the diff that a reviewer is shown without asking.

use serde_json::json;

use crate::pull_request::*;

const CART: &str = "\
from shop.tax import tax_for

class Cart(Basket):
    def __init__(self):
        self.gift_card = None

    def total(self):
        amount = sum(self.prices)
        amount += tax_for(amount)
        if self.gift_card:
            amount -= self.gift_card.balance
        return amount

    def close(self):
        self.release_stock()

    def wrap(self):
        return paper()
";
const SHOP: [(&str, &str); 6] = [
    ("shop/cart.py", CART),
    ("shop/tax.py", "def tax_for(amount):\n    return round_cents(amount * 0.2)\n"),
    ("shop/money.py", "def round_cents(x):\n    return int(x)\n\ndef unrelated():\n    pass\n"),
    ("shop/basket.py", "class Basket:\n    def close(self):\n        forget_everything()\n"),
    ("shop/pay.py", "from shop.cart import Cart\n\ndef charge(cart):\n    bill(cart.total())\n"),
    ("tests/test_cart.py", "def test_empty():\n    assert Cart().total() == 0\n"),
];

/// The related code in the latest request.
async fn context_of(pr: &mut PullRequest) -> String {
    assert_eq!(outcome(&pr.review().await), "complete");
    let prompt = pr.reviewer_requests().last().expect("a request").prompt().to_owned();
    let mut parts = prompt.split("\n# ");
    parts.find(|part| part.starts_with("Related code")).unwrap_or_default().to_owned()
}

#[tokio::test]
async fn removed_lines_lead_to_callees_callers_siblings_parents_and_tests_and_no_further() {
    let mut pr = PullRequest::on(&SHOP).await;
    let cart = CART
        .replace("        amount += tax_for(amount)\n        if self.gift_card:\n    ", "")
        .replace("    def close(self):\n        self.release_stock()\n\n", "");
    pr.git.write("shop/cart.py", cart);

    let context = context_of(&mut pr).await;
    for wanted in [
        "## shop/tax.py (defines tax_for)\n1  def tax_for(amount):\n",
        "return int(x)",
        "bill(cart.total())",
        "self.gift_card = None",
        "forget_everything()",
        "assert Cart().total() == 0",
    ] {
        assert!(context.contains(wanted), "{wanted} is not in {context}");
    }
    assert!(!context.contains("unrelated") && !context.contains("return amount"), "{context}");
}

#[tokio::test]
async fn prose_a_deleted_file_and_a_budget_of_nothing_get_no_context() {
    let gone = numbered("gone", 100);
    let mut pr = PullRequest::on(&[&SHOP[..], &[("gone.rs", &gone)]].concat()).await;
    pr.git.write("README.md", "Call `tax_for(amount)`.\n").remove("gone.rs");
    assert_eq!(context_of(&mut pr).await, "");

    pr.settings["context_tokens"] = json!(0);
    pr.git.write("shop/cart.py", CART.replace("+= tax_for", "-= tax_for"));
    assert_eq!(context_of(&mut pr).await, "");
}

#[tokio::test]
async fn a_syntax_error_or_a_language_with_no_grammar_still_gets_context() {
    let tax = "local function tax_for(amount)\n  return amount * 0.3\nend\n";
    let mut pr = PullRequest::on(&[&SHOP[..], &[("lib/tax.lua", tax)]].concat()).await;
    pr.git.write("shop/cart.py", CART.replace("tax_for(amount)", "tax_for(amount ]{"));
    pr.git.write("lib/cart.lua", "total = tax_for(amount)\n");

    let context = context_of(&mut pr).await;
    assert!(context.contains("amount * 0.2") && context.contains("amount * 0.3"), "{context}");
}

#[tokio::test]
async fn a_name_that_is_everywhere_stays_within_the_budget() {
    let calls = |n| format!("def run_step():\n    pass\ndef caller_{n}():\n    run_step({n})\n");
    let files: Vec<_> = (0..150).map(|n| (format!("f{n}.py"), calls(n).repeat(5))).collect();
    let files: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    let mut pr = PullRequest::on(&files).await;
    pr.settings["context_tokens"] = json!(150);
    pr.git.write("f0.py", calls(0).replace("pass", "fail()"));

    let context = context_of(&mut pr).await;
    assert!(context.contains("run_step(") && context.len() <= 600, "{context}");
}

#[tokio::test]
async fn a_change_that_undoes_a_fix_is_shown_its_message() {
    let file = |rate, guard| format!("rate = {rate}\nopen()\n{guard}send()\n");
    let mut pr = PullRequest::on(&[("pay.py", &file(1, ""))]).await;
    let git = pr.git.switch("main");
    git.write("pay.py", file(1, "check_paid()\n")).commit("Fix double charges\n\n## Retries pay.");
    git.write("pay.py", file(2, "check_paid()\n")).commit("Raise the rate");
    git.branch("later").write("pay.py", file(3, ""));

    pr.review().await;
    let prompt = pr.reviewer_requests()[0].prompt().to_owned();
    assert!(
        prompt.contains("In pay.py:\n> Fix double charges\n> \n> ## Retries pay.\n"),
        "{prompt}"
    );
    assert!(!prompt.contains("Raise the rate"));
}
