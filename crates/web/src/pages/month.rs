//! The month that a page is about, from its `month` parameter.

use chrono::{Months, NaiveDate};
use domain::budget::first_of_month;
use serde::Deserialize;

use crate::{Result, WebError, forms};

#[derive(Deserialize)]
pub struct Period {
    month: Option<String>,
}

impl Period {
    pub fn first_day(&self, today: NaiveDate) -> Result<NaiveDate> {
        let Some(month) = &self.month else { return Ok(first_of_month(today)) };
        forms::month(month).ok_or_else(|| {
            WebError::Refused(format!("Write the month as {}.", today.format("%Y-%m")))
        })
    }
}

pub fn earlier(first: &NaiveDate) -> NaiveDate {
    *first - Months::new(1)
}

pub fn later(first: &NaiveDate, today: &NaiveDate) -> Option<NaiveDate> {
    Some(*first + Months::new(1)).filter(|next| next <= today)
}
