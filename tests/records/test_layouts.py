# ruff: noqa: E501
"""One made-up house and one made-up record, in the kinds of layout that counties publish."""

from datetime import date

import pytest

from doorstep.records.read.roll import open_roll, read_parcels
from doorstep.records.read.signals import open_signals, read_signals
from tests.support.records import ROLL, list_of, load, stored, table

ROLLS = """
pin,pin10,prop_address_full,prop_address_city_name,prop_address_zipcode_1,owner_address_name,mail_address_name,mail_address_full,mail_address_city_name,mail_address_state,mail_address_zipcode_1,certified_tot
0012345,00123,12 N ALDER ST,ELM,45999,ADA,ADA,4 QUARRY RD,FAR HILL,TX,79999,900

CO_NO,PARCEL_ID,JV,AV_SD,LND_VAL,OWN_NAME,OWN_ADDR1,OWN_ADDR2,OWN_CITY,OWN_STATE,OWN_ZIPCD,PHY_ADDR1,PHY_ADDR2,PHY_CITY,PHY_ZIPCD
23,0012345,900,700,100,ADA,4 QUARRY RD,,FAR HILL,TEXAS,79999,12 N ALDER ST,,ELM,45999

house_number,location,mailing_address_1,mailing_city_state,mailing_street,mailing_zip,market_value,owner_1,owner_2,pin,parcel_number,street_designation,street_direction,street_name,suffix,zip_code
12,12 N ALDER ST,,FAR HILL TX,4 QUARRY RD,79999-1234,900,ADA,,1001999,0012345,ST,N,ALDER,,45999

PARID,PROPERTYHOUSENUM,PROPERTYFRACTION,PROPERTYADDRESS,PROPERTYCITY,PROPERTYUNIT,PROPERTYZIP,PROPERTYOWNER,CHANGENOTICEADDRESS1,CHANGENOTICEADDRESS2,CHANGENOTICEADDRESS3,CHANGENOTICEADDRESS4,COUNTYTOTAL,FAIRMARKETTOTAL
0012345,12, ,N ALDER ST,ELM, ,45999,ADA,4   QUARRY RD  , ,FAR HILL TX  ,79999,700,900

acct,mailto,mail_addr_1,mail_addr_2,mail_city,mail_state,mail_zip,str_pfx,str_num,str,str_sfx,site_addr_1,site_addr_2,site_addr_3,land_val,tot_mkt_val,owner
0012345,ADA,4 QUARRY RD,,FAR HILL,TX,79999-1234,N,12,ALDER,ST,12 N ALDER ST,ELM,45999,100,900,ADA

ACCOUNT_NUM,OWNER_NAME1,OWNER_NAME2,OWNER_ADDRESS_LINE1,OWNER_ADDRESS_LINE2,OWNER_CITY,OWNER_STATE,OWNER_ZIPCODE,STREET_NUM,STREET_HALF_NUM,FULL_STREET_NAME,UNIT_ID,PROPERTY_CITY,PROPERTY_ZIPCODE,TOT_VAL
0012345,ADA &,,,4 QUARRY RD,FAR HILL,TEXAS,799991234,12,,N ALDER ST,,ELM,459991234,900

PIN_NUM,REID,OWNER,ADDR1,ADDR2,ADDR3,LAND_VAL,TOTAL_VALUE_ASSD,SITE_ADDRESS,ZIPNUM
0012345,77,ADA,4 QUARRY RD,FAR HILL TX 79999-1234,,100,900,12 N ALDER ST,45999

PIN,ANUMBER,ST_PRE_DIR,ST_NAME,ST_POS_TYP,ST_POS_DIR,ZIP,CTU_NAME,OWNER_NAME,OWN_ADD_L1,OWN_ADD_L2,EMV_TOTAL
0012345,12,N,ALDER,ST,,45999,ELM,ADA,4 QUARRY RD,"FAR HILL, TX 79999",900

TAXKEY,HOUSE_NR_LO,HOUSE_NR_HI,HOUSE_NR_SFX,SDIR,STREET,STTYPE,C_A_TOTAL,OWNER_NAME_1,OWNER_MAIL_ADDR,OWNER_CITY_STATE,OWNER_ZIP,GEO_ZIP_CODE
0012345,12,12,,N,ALDER,ST,900,ADA,4 QUARRY RD,"FAR HILL, TX",799990000,459991234

PID,ST_NUM,ST_NAME,UNIT_NUM,CITY,ZIP_CODE,OWNER,MAIL_ADDRESSEE,MAIL_STREET_ADDRESS,MAIL_CITY,MAIL_STATE,MAIL_ZIP_CODE,TOTAL_VALUE
0012345,12.0,N ALDER ST,,ELM,45999,ADA,,4 QUARRY RD,FAR HILL,TX,79999,"$900"

PAMS_PIN,PCLBLOCK,PCLLOT,MUN_NAME,PROP_LOC,OWNER_NAME,ST_ADDRESS,CITY_STATE,ZIP_CODE,LAND_VAL,NET_VALUE,ZIP5
0012345,12,3,ELM,12 N ALDER ST,ADA,4 QUARRY RD,FAR HILL TX,79999,100,900,79999

SSL,PREMISEADD,OWNERNAME,ADDRESS1,ADDRESS2,CITYSTZIP,NEWTOTAL
0012345,12 N ALDER ST,ADA,4 QUARRY RD,,FAR HILL TX 79999-1234,900

PARCELPIN,deeded_owner,par_addr,par_predir,par_street,par_suffix,par_unit,par_city,par_zip,mail_name,mail_addr_street,mail_city,mail_state,mail_zip,certified_tax_total
0012345,ADA,12,N,ALDER,ST,,ELM,45999,ADA,4 QUARRY RD,FAR HILL,TX,79999,900

OBJECTID,PARCELID,TAXPARCELID,OWNERNME1,OWNERNME2,PSTLADRESS,SITEADRESS,PLACENAME,ZIPCODE,CNTASSDVALUE,ESTFMKVALUE
1,0012345,,ADA,,4 QUARRY RD FAR HILL TX 79999,12 N ALDER ST,ELM,45999,700,900

parcelnumb,owner,mailadd,mail_city,mail_state2,mail_zip,address,saddno,saddpref,saddstr,saddsttyp,sunit,scity,szip,parval
0012345,ADA,4 QUARRY RD,FAR HILL,TX,79999,12 N ALDER ST,12,N,ALDER,ST,,ELM,45999,900

FOLIO,TRUE_SITE_ADDR,TRUE_SITE_CITY,TRUE_SITE_ZIP_CODE,TRUE_MAILING_ADDR1,TRUE_MAILING_CITY,TRUE_MAILING_STATE,TRUE_MAILING_ZIP_CODE,TRUE_OWNER1,TOTAL_VAL_CUR
0012345,12 N ALDER ST,ELM,45999-0000,4 QUARRY RD,FAR HILL,TX,79999,ADA,900

prop_id,py_owner_name,py_addr_line1,py_addr_city,py_addr_state,py_addr_zip,situs_num,situs_street_prefx,situs_street,situs_street_suffix,situs_city,situs_zip,market_value
0012345,ADA,4 QUARRY RD,FAR HILL,TX,79999,12,N,ALDER,ST,ELM,45999,900

Parcel,Name,Mailing Street Number,Mailing Street Name,Mailing City,Mailing State,Mailing Zip,Street Number,Street Name,Location,Appraised Value
0012345,ADA,4,QUARRY RD,FAR HILL,TX,79999,12,N ALDER ST,"(39.7, -84.2)",900
"""
SIGNALS = """
ID,VIOLATION DATE,VIOLATION STATUS,VIOLATION LOCATION,INSPECTION STATUS,ADDRESS,STREET NUMBER,STREET NAME,LOCATION
7,03/04/2025,OPEN,REAR PORCH,CLOSED,12 N ALDER ST,12,ALDER,"(39.7, -84.2)"

ViolationID,BuildingID,Borough,HouseNumber,StreetName,Postcode,InspectionDate,NOVIssuedDate,CurrentStatus,ViolationStatus
7,88,ELM,12,N ALDER ST,45999,03/01/2025,03/04/2025,NOV SENT OUT,Open

violationnumber,casestatus,violationdate,violationstatus,address,zip,opa_owner
7,CLOSED,2025-03-04 00:00:00+00,OPEN,12 N ALDER ST,45999-1234,ADA

Sheriff #,Sales Date,Plaintiff,Defendant,Address,Upset Amount,Status
7,3/4/2025 2:00 PM,A BANK,ADA,12 N ALDER ST,TBD,Open

complaint_no,Incident Address,Location,Opened,Status
7,12 N ALDER ST,POINT (-84.2 39.7),2025-03-04T10:00:00.000,Open
"""


def each(layouts):
    return [pytest.param(text.encode(), id=text[:25]) for text in layouts.strip().split("\n\n")]


@pytest.mark.parametrize("content", each(ROLLS))
def test_a_roll_gives_the_house_and_where_its_post_goes(content):
    [one] = read_parcels(open_roll(content, "roll.csv", {}))
    mailing = (one.mail_address, one.mail_town, one.mail_state, one.mail_postcode)
    assert (one.parcel_id, one.address, one.owner or one.mail_name) == ("0012345", "12 N ALDER ST", "ADA")
    assert (mailing, one.value) == (("4 QUARRY RD", "FAR HILL", "TX", "79999"), 900)
    assert one.town in (None, "ELM")
    assert one.postcode in (None, "45999")


@pytest.mark.parametrize("content", each(SIGNALS))
def test_a_table_of_records_gives_the_house_the_day_and_the_status(content):
    [one] = read_signals(open_signals(content, "records.csv", {}, "lien"), "lien")
    assert (one.external_id, one.address) == ("7", "12 N ALDER ST")
    assert (one.date, one.status, one.amount) == (date(2025, 3, 4), "open", None)


@pytest.mark.parametrize(
    ("lines", "name"),
    [
        (("ARKWELL ADA AND", "BRAM"), "ARKWELL ADA & BRAM"),
        (("ARKWELL ADA AND", ""), "ARKWELL ADA"),
        (("ARKWELL, ADA", "C/O A FRIEND"), "ARKWELL, ADA C/O A FRIEND"),
    ],
)
def test_a_mailing_name_on_two_lines_is_whole(lines, name):
    content = table("PARID,MAILINGNAME1,MAILINGNAME2", (1, *lines)).encode()
    assert [one.mail_name for one in read_parcels(open_roll(content, "roll.csv", {}))] == [name]


def test_a_recorders_index_gives_each_kind_and_a_release_closes_the_lien_that_it_names(installation):
    load(installation, ROLL, "roll")
    index = table(
        "Instrument #,Record Date,Doc Type,Grantor,Parcel ID,Related Document",
        ("2025-001", "1/2/2025", "MECHANICS LIEN", "ADA", "A01-0001", ""),
        ("2025-002", "1/3/2025", "LIS PENDENS", "BRAM", "A01-0002; A01-0003", ""),
        ("2025-003", "1/4/2025", "WARRANTY DEED", "CORA", "A01-0004", ""),
        ("2025-004", "2/2/2025", "RELEASE OF LIEN", "ADA", "A01-0001", "2025-001"),
    )
    load(installation, index, "signals")
    assert [one["kind"] for one in stored(installation)] == [
        "lien",
        "lis_pendens",
        "lis_pendens",
        "other",
        "lien",
    ]
    assert list(list_of(installation, "lien or lis pendens")) == ["A01 0002", "A01 0003"]
